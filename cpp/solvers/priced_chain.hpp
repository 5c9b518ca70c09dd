// Bounds a trellis by one Viterbi pass, with its counts and factors replaced by prices.
//
// Each unit of count k earns a price p[k] on the chain, and each label a at a factor's first square
// a price u[a]. What the chain earned is taken back at the most favourable rate:
//
//   bound = max over paths of (chain + sum of p[k] * count k + sum of u[first] + v[second])
//           + sum over k of max over n of (quota.value(n) - p[k] * n),
//   where v[b] = max over a of (factor[a][b] - u[a]).
//
// That holds at any prices (Lagrangian relaxation; Geoffrion 1974), and at the best ones it is the
// bound of the linear programming relaxation. It is convex in the prices, and its slope is what the
// best path uses less what the maxima chose. The proof assumes only that n ranges over every count
// that a live labeling can have. The bound includes room for the rounding that prices bring.
#pragma once

#include <vector>

#include "solvers/transport.hpp"
#include "solvers/trellis.hpp"

namespace gugo {

// One for each count, then one for each factor and label.
using Prices = std::vector<double>;

class PricedChain {
 public:
  // Leaves every price at 0.
  void load(const Board& board, const LiveLabels& live, Prices& prices);
  // Keeps to the live labels from now on. Returns false if no live labeling is legal.
  bool focus(LiveLabels& live, Prices& prices);

  // Returns the bound, and unless that is -inf finds the best path and the slope.
  double evaluate(const Prices& prices);
  const LabelSequence& path() const { return path_; }
  // The path's score without prices, up to rounding.
  double path_score() const { return path_score_; }
  const Prices& slope() const { return slope_; }

  // prices -= length * direction, as far as each may go.
  void step(Prices& prices, const Prices& direction, double length) const;

  // After `evaluate`: the backward pass, which all that follows needs.
  void look_back();
  // No labeling through the cell scores more.
  double ceiling(std::size_t cell) const { return forward_[cell] + after_[cell] + constant_; }
  // Strikes each label whose ceiling is at most `cutoff`.
  void strike(double cutoff, LiveLabels& live);
  // Prices the trellis's bins as if each square chose alone, and gives the labels that they then
  // choose. They go by their ceilings or else by their own scores, which needs no pass.
  Transport::Outcome assign(bool by_ceilings, Prices& prices, LabelSequence& labels,
                            Deadline& deadline);

  // For a search that follows paths itself. A path's bound is `constant` plus its cells' `scores`
  // and its entries in the trellis's tables, and `after` bounds that sum past a cell.
  const Trellis& trellis() const { return trellis_; }
  double constant() const { return constant_; }
  const AlignedScores& scores() const { return scores_; }
  const AlignedScores& after() const { return after_; }
  // What the bound overstates a pair by, given its choices.
  double pair_loss(const Prices& prices, int pair, int first, int second) const;
  // What it overstates a count by, given that `count` is at least reached.
  double count_loss(const Prices& prices, int counter, int count) const;

 private:
  struct Interval {
    double low, high;
  };

  double apply(const Prices& prices);
  void trace();
  void find_slope(const Prices& prices);
  int favourite(int counter, double price, int count) const;
  std::size_t price_at(const Trellis::Pair& pair, int choice) const;

  Trellis trellis_;
  Transport transport_;
  std::vector<Interval> allowed_;  // by counter: where its best price lies
  AlignedScores scores_, forward_, after_, row_;
  AlignedScores rebates_;  // v, a padded row for each pair
  double constant_ = 0;
  LabelSequence path_, choices_;
  double path_score_ = 0;
  Prices slope_;
  std::vector<int> used_;
  std::vector<double> gains_;
  std::vector<Quota> quotas_;
};

}  // namespace gugo
