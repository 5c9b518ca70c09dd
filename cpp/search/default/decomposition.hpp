// Searches a board region by region, and puts the regions' answers together.
//
// Settling leaves most squares one label, and the open ones fall into regions that no clue joins.
// So a labeling's score is a sum over regions, and
//
//   bound = the score with each region's best + the sum of the regions' gaps,
//
// which assumes that settling kept every labeling that the ranking wants. The k best are the k
// least sums of losses, one from each region, found by folding in a region at a time (as in Huang
// and Chiang 2005). Every region gets its root first, and those still open then share the budget.
#pragma once

#include <vector>

#include "regions/region_builder.hpp"
#include "search/default/branch_and_bound.hpp"

namespace gugo {

class Decomposition {
 public:
  // `spare` is scratch space that others may use between runs.
  explicit Decomposition(AlignedScores& spare) : spare_(spare) {}

  // `reference` must be legal on the chain. Fills the ranking, and returns a bound on the labelings
  // that it may have missed, or -inf.
  double run(const Board& board, std::span<const int> reference, std::int64_t simulations,
             const Options& options, Ranking& ranking, Deadline& deadline, Stats& stats);

 private:
  // What the search of one region found.
  struct Answer {
    std::size_t group;
    std::size_t cost = 0;
    bool legal = false;
    double excess = kInfinity;       // of the open bound over its best; -inf if it is closed
    std::size_t first = 0, end = 0;  // its runners-up
  };
  struct RunnerUp {
    double loss;
    std::size_t at;  // of its labels
  };
  // A labeling of the board: its parent's, with one region's runner-up.
  struct Combination {
    double loss;
    int parent;
    std::size_t group;
    std::size_t at;
  };

  void search(Answer& answer, std::int64_t simulations);
  void spend_on_open(std::int64_t simulations);
  bool offer_combinations();

  AlignedScores& spare_;
  const Board* board_ = nullptr;
  const Options* options_ = nullptr;
  Ranking* ranking_ = nullptr;
  Deadline* deadline_ = nullptr;
  Stats* stats_ = nullptr;
  ClueIndex index_;
  Domains domains_;
  Partition partition_;
  std::span<const Group> groups_;
  RegionBuilder builder_;
  const Region* region_ = nullptr;
  BranchAndBound search_;
  const Answer* rooted_ = nullptr;  // whose region and open root those two still hold
  Ranking found_;
  LabelSequence labels_, changed_;
  Assignment assignment_;
  std::vector<Answer> answers_;
  std::vector<Answer*> open_;
  std::size_t open_cost_ = 0;
  std::vector<RunnerUp> runners_up_;
  std::vector<int> runner_labels_;
  std::vector<Combination> combinations_;
  std::vector<int> kept_;
};

}  // namespace gugo
