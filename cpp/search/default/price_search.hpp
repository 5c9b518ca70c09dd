// Branch and bound over a priced chain, for counts that have too many states to list or that meet
// two-square factors.
//
// A node is a set of live labels with its prices. Its bound is lowered by subgradient steps with
// momentum, from its parent's prices; labels whose ceiling cannot beat the cutoff are struck; and
// if it is still open, one label on one square is either played or struck. At the root, the prices
// start from a transportation problem, and beams supply the first labelings.
//
// Striking is what makes a node cheap, and it needs a cutoff near the optimum. So each round of
// depth-first search takes a floor just under the proved bound as its cutoff, and either finds the
// optimum above it or proves the floor a bound (iterative deepening; Korf 1985). The proof rests on
// PricedChain's bound alone, which holds at any prices: no constant here can make it false.
#pragma once

#include <vector>

#include "options.hpp"
#include "search/default/priced_beam.hpp"

namespace gugo {

class PriceSearch {
 public:
  static bool takes(const Board& board) { return Trellis::takes(board); }

  // Fills the ranking, in at most `simulations` nodes. Returns a bound on the labelings that it may
  // have missed, or -inf.
  double run(const Board& board, std::int64_t simulations, const Options& options, Ranking& ranking,
             Deadline& deadline, Stats& stats);

 private:
  struct Node {
    void copy(const Node& other);

    LiveLabels live;
    Prices prices;
    double bound = kInfinity;
    double aim = 1;  // the fall in the bound that a step is sized for
  };

  // These five return whether anything is left to search.
  bool start();
  bool assign();
  bool tighten(Node& node, int steps, int rounds);
  bool descend(Node& node, int steps);
  bool strike(Node& node);

  double evaluate(const Prices& prices);
  double deepen();
  double search_above(double floor);
  void branch();
  double cutoff() const { return std::max(floor_, ranking_->cutoff()); }
  bool is_spent() const;

  const Board* board_ = nullptr;
  const Options* options_ = nullptr;
  Ranking* ranking_ = nullptr;
  Deadline* deadline_ = nullptr;
  Stats* stats_ = nullptr;
  std::int64_t last_simulation_ = 0;  // the budget, as readings of `stats_` and `deadline_`
  std::size_t last_work_ = 0;
  double floor_ = kBan;
  PricedChain chain_;
  PricedBeam beam_;
  Node root_;
  std::vector<Node> stack_;  // the first `depth_` are open
  std::size_t depth_ = 0;
  Prices trial_, direction_;
  std::vector<float> usage_;  // by the board's cells: the weight of the recent paths through each
  LabelSequence labels_;
};

}  // namespace gugo
