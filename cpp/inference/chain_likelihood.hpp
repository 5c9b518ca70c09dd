// The exact negative log-likelihood of labeled sequences under chain clues, and its gradient.
//
//   square(i, b)  = scale * log_prior[i, b] + bias[b] + emission clues (f, b), f a feature of i
//   edge(i, a, b) = pairs[a, b] + transition clues (f, a, b), f a feature of i; a is at i - 1
//
// Forward-backward runs on probabilities, rescaled at each square, so that its C * C inner loops
// hold no exp or log.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace gugo::learning {

// Row r is items[starts[r]] .. items[starts[r + 1] - 1].
struct Rows {
  std::vector<std::int64_t> starts;
  std::vector<std::int32_t> items;

  std::int64_t size() const { return static_cast<std::int64_t>(starts.size()) - 1; }
  std::span<const std::int32_t> operator[](std::int64_t row) const {
    return {items.data() + starts[row], items.data() + starts[row + 1]};
  }
};

struct ChainData {
  int labels = 0;
  Rows gold;                      // By sequence: its labels. Squares are numbered through them all.
  std::vector<float> log_priors;  // (squares, labels), or empty for flat priors.
  Rows features;                  // By square.
  Rows emissions;                 // By feature: the label of each of its clues.
  Rows transitions;               // By feature: a * labels + b for each of its clues.
};

// Weights lie in this order: scale, bias (C), emission clues, pairs (C * C), transition clues.
class ChainLikelihood {
 public:
  explicit ChainLikelihood(ChainData data);  // Throws InputError if the parts disagree.

  // Overwrites `gradient`. Gives +inf where weights are so large that probabilities overflow.
  double evaluate(std::span<const double> weights, std::span<double> gradient) const;

 private:
  struct Pass;

  void score_square(Pass& pass, std::int64_t square, double* scores) const;
  double forward(Pass& pass, std::int64_t first, std::int64_t length) const;
  void backward(Pass& pass, std::int64_t first, std::int64_t length) const;
  void add_square(std::int64_t square, const double* mass, double* gradient) const;
  void count_gold();

  ChainData data_;
  std::int64_t emissions_at_, pairs_at_, transitions_at_, weight_count_;
  std::vector<std::int32_t> transposed_;  // b * labels + a for each transition clue.
  std::vector<double> gold_counts_;       // The gold labelings' score is their dot with weights.
};

}  // namespace gugo::learning
