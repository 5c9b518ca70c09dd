// Forward-backward on a chain: log Z, and the probabilities of labels and of neighbouring pairs.
//
// It multiplies probabilities, rescaled at each square (Rabiner 1989, section V), so that its inner
// loops hold no exp or log. With u = exp(scores), E = exp(edge), both scaled to a greatest entry of
// 1, and c[t] = 1 / sum of alpha[t - 1]:
//
//   alpha[t][b]    = c[t] u[t][b] sum over a of alpha[t - 1][a] E[a][b]
//   ahead[t][b]    = c[t] u[t][b] beta[t][b]
//   beta[t - 1][a] = sum over b of E[a][b] ahead[t][b]
//
// Then label b at t has probability alpha[t][b] beta[t][b], and the pair (a, b) into t has
// alpha[t - 1][a] E[a][b] ahead[t][b].
//
// Whatever is tiny counts as 0, and a path that is lost so may be the one that matters later. That
// is caught by a proof. Each entry of alpha loses at most 3 * tiny, which costs Z a share of that
// times the true beta; and beta is rounded up by all that it can have lost. If tiny times the sum
// of all beta is not negligible, the chain is summed again in logarithms.
#pragma once

#include <vector>

#include "kernels/lanes.hpp"
#include "support/deadline.hpp"

namespace gugo {

// A table over two labels, exponentiated once. T is float or double.
template <class T>
class ScaledTable {
 public:
  // `logs` has `labels` rows, `step` apart, and may hold -inf. Setting the same again costs little.
  template <class Log>
  void set(const Log* logs, int labels, int step) {
    const int stride = padded_for<T>(labels);
    int changed = labels != labels_ ? 1 : 0;
    if (changed != 0) {
      labels_ = labels;
      values_.resize(std::size_t{3} * labels * stride);
      std::fill_n(values_.data(), labels * stride, static_cast<T>(kBan));
    }
    vectorized([&] {
      for (int row = 0; row < labels; ++row, logs += step) {
        T* held = &values_[row * stride];
        for (int column = 0; column < labels; ++column) {
          changed |= static_cast<int>(held[column] != static_cast<T>(logs[column]));
          held[column] = static_cast<T>(logs[column]);
        }
      }
    });
    if (changed != 0) scale();
  }

  // Each has padded rows. The last two are exp(logs - shift), and its transpose.
  const T* logs() const { return values_.data(); }
  const T* rows() const { return logs() + values_.size() / 3; }
  const T* columns() const { return rows() + values_.size() / 3; }
  double shift() const { return shift_; }

 private:
  GUGO_APART void scale();

  int labels_ = 0;
  double shift_ = 0;
  AlignedVector<T> values_;
};

// A workspace that only grows. Call `reset`, fill the scores and the edges, and `run`.
template <class T>
class ChainSum {
 public:
  // One square or more. All edges become `edge`, which must last until the results are read.
  GUGO_APART void reset(int squares, int labels, const ScaledTable<T>* edge);
  // The square's scores, as logs; -inf bans. They are kept, so a caller may change some and rerun.
  T* scores(int square) { return &scores_[cell(square)]; }
  // Between squares `edge` and `edge + 1`.
  void set_edge(int edge, const ScaledTable<T>* table) { edges_[edge] = table; }

  // Returns log Z. If that is -inf, no path is legal, and the calls below must not follow.
  GUGO_APART double run(Deadline& deadline);
  // The same without the sum in logarithms: -inf or NaN wherever the result is in doubt.
  double run_scaled(Deadline& deadline);

  // Writes the square's `labels` probabilities.
  void probabilities(int square, T* out) const {
    std::fill_n(out, labels_, T{0});
    add_probabilities(square, 1, out);
  }
  void add_probabilities(int square, T weight, T* out) const {
    const T* alpha = &alpha_[cell(square)];
    const T* beta = &beta_[cell(square)];
    const auto doubt = broadcast(doubt_);
    const auto weighed = [&](int lane) {
      const auto one = broadcast(T{1});
      const auto product = load(alpha + lane) * load(beta + lane);
      const auto capped = if_greater(product, one, one, product);
      return broadcast(weight) * if_greater(product, doubt, capped, broadcast(T{0}));
    };
    int lane = 0;
    for (; lane + kLanesOf<T> <= labels_; lane += kLanesOf<T>)
      store(out + lane, load(out + lane) + weighed(lane));
    if (lane == labels_) return;
    const auto rest = weighed(lane);
    for (int k = 0; lane + k < labels_; ++k) out[lane + k] += rest[k];
  }
  double probability(int square, int label) const;
  // The probability of `label` on a square, given `before` on the one to its left.
  double transition(int square, int before, int label) const;
  // Adds weight times each pair's expected count on the edges from `begin` to `end`. `out` is
  // (labels, labels).
  GUGO_APART void add_pairs(int begin, int end, T weight, T* out);

 private:
  std::size_t cell(int square) const { return static_cast<std::size_t>(square) * stride_; }
  double run_in_logs(Deadline& deadline);
  void add_scaled_pairs(int begin, int end, T weight, T* out);

  int squares_ = 0, labels_ = 0, stride_ = 0;
  std::vector<const ScaledTable<T>*> edges_;
  AlignedVector<T> scores_, alpha_, ahead_, beta_, scales_, pairs_;
  T doubt_ = 0;  // a probability up to this may be rounding's alone, and reads as 0
  // After a run in logarithms, alpha holds the probabilities, beta ones, and these the logs.
  bool in_logs_ = false;
  AlignedScores log_ahead_, log_beta_, log_edge_;
};

extern template class ScaledTable<float>;
extern template class ScaledTable<double>;
extern template class ChainSum<float>;
extern template class ChainSum<double>;

}  // namespace gugo
