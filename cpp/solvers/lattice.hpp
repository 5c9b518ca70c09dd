// The chain times every clue with a state: the one sparse pass along a board. Factors are
// ignored.
//
// A node is a square, its label b, and the key q of the product automaton after it. Over a
// semiring,
//
//   value(i, q', b) = sum over q with next(q, b) = q' of
//                     step(q, b) * unary(i, b) * (sum over a of value(i - 1, q, a) * edge(a, b)).
//
// The inner sum is one dense row for all nodes that share a key, so a square costs about
// (nodes + 16 keys) * labels / 4 operations, and less where a policy passes over most labels.
// A policy chooses the semiring, and how to thin a square that has too many nodes:
//
//   lattice_best.hpp   the best k paths; thins by a bound
//   lattice_sums.hpp   sums or maxima, forward and backward; thins by sampling, or refuses
//
// The bound on what can follow a node is the key's credit (see Product) plus a backward pass over
// the chain alone, in which each tick of a count has a price (a Lagrange multiplier). It holds at
// any prices within a count's weight, and never rises along a path, as A* needs (Hart et al. 1968).
// A search for best paths takes span scores into that pass too: see span_pass.hpp.
#pragma once

#include <bit>
#include <vector>

#include "solvers/lattice_product.hpp"
#include "support/deadline.hpp"

namespace gugo {

// The nodes of one square.
struct Layer {
  struct Node {
    double value;
    int label;
    int state;  // its key and label, in `states`
    int link;   // the policy's own
  };

  std::vector<Node> nodes;
  KeyTable states;
};

// Calls visit(label) where score_at(lane) is above `floor` and mask(first) has the label's bit.
// Returns the greatest score that is not above the floor.
// Few labels pass, so they are found as bits, without a branch for each.
template <class ScoreAt, class Mask, class Visit>
double for_each_above(int stride, double floor, const ScoreAt& score_at, const Mask& mask,
                      const Visit& visit) {
  Lanes below = splat(kBan);
  for (int first = 0; first < stride; first += kLabelsAMask) {
    Lanes above = splat(0);
    Lanes bit{1, 2, 4, 8};
    for (int lane = first; lane < std::min(first + kLabelsAMask, stride); lane += kLanes) {
      const Lanes score = score_at(lane);
      above = above + if_greater(score, splat(floor), bit, splat(0));
      below = greater(below, if_greater(score, splat(floor), splat(kBan), score));
      bit = bit * splat(1 << kLanes);
    }
    auto bits = static_cast<std::uint32_t>(total(above));
    for (bits &= mask(first); bits != 0; bits &= bits - 1) {
      visit(first + std::countr_zero(bits));
    }
  }
  return greatest(below);
}

class Lattice {
 public:
  using Group = std::span<const Layer::Node>;

  // What the backward pass takes. Sums need steps of 0 or less, which only the chain alone gives.
  enum class Backward { kChain, kChainAndSpans };

  // With all prices 0, and no bound yet. Holds on to the board.
  void load(const Board& board, Backward backward = Backward::kChainAndSpans);
  // Finds the bounds at these prices, one for each count, or at all 0 if there are none. Leaves
  // `bound()` at +inf if time runs out.
  void look_back(std::span<const double> prices, Deadline& deadline);

  const Board& board() const { return *board_; }
  // The clues that take a price.
  const std::vector<CountTerm>& counts() const { return counts_.terms; }
  bool has_prices() const { return !counts().empty(); }
  // If so a step may be above 0, and a label's bound is not known until it is stepped.
  bool has_spans() const { return has_spans_; }
  Product& product() { return product_; }
  // The board's score without factors, found faster: it reads only the counts of each label.
  double score(const LabelSequence& labels);
  // Each count, in the last labeling scored.
  const std::vector<int>& sums() const { return sums_; }

  // These four need `look_back`.
  double bound() const { return bound_; }
  // The best priced score past each label on the square, and the same with the square's own.
  const double* after(int square) const { return &after_[board_->cell(square)]; }
  const double* ahead(int square) const { return &ahead_[board_->cell(square)]; }
  // The labeling that meets the bound on the priced chain.
  void best_path(LabelSequence& labels);

  // The priced edge into a square: a padded row for each label before it, of which the first square
  // has one. It lasts until the next call.
  const double* moves_into(int square);

  // Runs the recurrence from one node with the value `start`. The policy has:
  //
  //   enter(square)
  //   spread(group, mask, visit)        sums the group's row, and passes both to for_each_above
  //   arrive(group, label, gain, layer) adds to the node whose key is the layer's draft
  //   thin(layer)                       returns whether to go on
  //
  // Returns the last square's layer, or null if the policy stopped.
  template <class Policy>
  const Layer* sweep(Policy& policy, double start, Deadline& deadline);

 private:
  void look_back_with_spans(Deadline& deadline);
  void best_path_with_spans(LabelSequence& labels);
  void group_by_key();

  const Board* board_ = nullptr;
  Product product_;
  SpanPass spans_;
  bool has_spans_ = false;
  CountIndex counts_;
  std::vector<int> stretch_;  // by square: changes wherever the priced edge may
  std::vector<int> sums_;
  std::vector<double> prices_;  // empty if all are 0
  AlignedScores after_, ahead_;
  double bound_ = kInfinity;
  AlignedScores opening_;  // the prices of the first square's labels
  PairTable priced_edge_;
  std::pair<const PairTable*, int> priced_for_;
  Layer from_, to_;
  KeyTable keys_;
  std::vector<int> group_of_, group_ends_;
  std::vector<Layer::Node> grouped_;
};

template <class Policy>
const Layer* Lattice::sweep(Policy& policy, double start, Deadline& deadline) {
  // Stepping and merging one label costs about as much as this many additions.
  constexpr std::size_t kStepWork = 16;
  from_.states.reset(product_.words(), 1);
  from_.states.draft();
  from_.nodes.assign(1, {start, 0, from_.states.intern(0), 0});
  for (int square = 0; square < board_->squares; ++square) {
    product_.enter(square);
    policy.enter(square);
    group_by_key();
    to_.nodes.clear();
    to_.states.reset(product_.words(), from_.states.size());
    vectorized([&] {
      for (int begin = 0; const int end : group_ends_) {
        const Group group(from_.nodes.data() + begin, from_.nodes.data() + end);
        begin = end;
        const Word* key = from_.states.key(group[0].state);
        const auto mask = [&](int first) { return product_.may_follow(key, first); };
        policy.spread(group, mask, [&](int label) {
          const double gain = product_.advance(to_.states.draft(key), label);
          if (gain != kBan) policy.arrive(group, label, gain, to_);
        });
      }
    });
    deadline.spend(from_.nodes.size() * board_->stride + kStepWork * to_.nodes.size());
    if (!policy.thin(to_)) return nullptr;
    std::swap(from_, to_);
  }
  return &from_;
}

}  // namespace gugo
