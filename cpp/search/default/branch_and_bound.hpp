// The default search's tree, for one region.
//
// A node is a position with its relaxation; its moves are the labels left on one contested square.
// An edge's value is a bound on all that lies below it, backed up by max. A simulation selects an
// untried move by Eq. 1, plays it, evaluates the position and backpropagates. An edge that cannot
// beat the ranking's cutoff is closed, and a closed root is the proof:
//
//   value(edge) = min(its move's ceiling at the parent, the max of its child's edges).
//
// That assumes only that the relaxation's bound holds, and that a node's moves are all the labels
// that it has not struck. Eq. 1 is PUCT (Qian et al. 2020); branch and bound is Land and Doig's
// (1960). Before any tree, and now and then beside it, the region is offered to elimination and a
// large one to SpotSearch, either of which may close it at once.
#pragma once

#include <memory>
#include <vector>

#include "options.hpp"
#include "search/default/local_search.hpp"
#include "search/default/spot_search.hpp"
#include "search/tree.hpp"
#include "solvers/elimination.hpp"
#include "solvers/relaxation.hpp"

namespace gugo {

class BranchAndBound {
 public:
  // Fills the ranking with assignments, in at most `simulations`. Returns a bound on those that it
  // may have missed, or -inf.
  double run(const Region& region, std::int64_t simulations, const Options& options,
             Ranking& ranking, Deadline& deadline, Stats& stats);

  // These two may follow a run with no simulations that left the region open.
  // Goes on as if that run had been given these.
  double resume(std::int64_t simulations);
  // -inf for each choice that it struck, laid out as Region::unary.
  const AlignedScores& live() const { return relaxation_.state().rest; }

 private:
  struct Node {
    int variable = 0;  // that its moves fill
    int saved = 0;     // its relaxation, kept while it has an open move that is untried
  };

  bool evaluate_root();
  bool eliminate(const AlignedScores& live, std::size_t entries);
  bool offer_rounding();
  bool search_spots(std::size_t most_doubts);

  double grow_tree(std::int64_t simulations);
  void simulate();
  EdgeId select(NodeId node, double scale);
  bool evaluate(int variable, int choice);
  int contested_square() const;
  void expand(NodeId node, int variable);
  double best_edge(NodeId node) const;
  std::size_t bytes() const;

  const Region* region_ = nullptr;
  const Options* options_ = nullptr;
  Ranking* ranking_ = nullptr;
  Deadline* deadline_ = nullptr;
  Stats* stats_ = nullptr;
  LocalSearch local_search_;
  Relaxation relaxation_;
  Relaxation::State root_;
  Elimination elimination_;
  SpotSearch spots_;
  std::unique_ptr<BranchAndBound> spot_solver_;  // made when first needed
  double spots_bound_ = kInfinity;
  Tree<Node> tree_;
  std::vector<Step> path_;
  std::vector<Relaxation::State> saved_;
  std::vector<int> unused_;  // of the first `made_` in `saved_`
  int made_ = 0;
  Assignment assignment_;
  AlignedScores row_;
};

}  // namespace gugo
