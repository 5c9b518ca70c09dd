// The default search: Viterbi, and then an ordered list of solvers, until one gives a proof.
// default_search.cpp has the list, with the boards that each solver takes.
#pragma once

#include <vector>

#include "search/default/decomposition.hpp"
#include "search/default/lattice_search.hpp"
#include "search/default/price_search.hpp"
#include "search/default/stretch_search.hpp"
#include "solvers/chain.hpp"

namespace gugo {

class DefaultSearch {
 public:
  // Holds on to all three until the next call.
  void begin(const Options& options, Deadline& deadline, Stats& stats);

  // Leaves the best labeling that it finds in `ranking()`, and returns a bound on all labelings:
  // -inf proves that none is legal. The board is as it was on return.
  double best(Board& board);

  // The same, but stops at the first legal labeling, and then its bound means nothing.
  double any_legal(Board& board);

  // After `best` found a labeling, with the bound that it gave: widens `ranking()` to the k best.
  // Returns a bound on the labelings that it may have missed, or -inf.
  double widen(Board& board, std::size_t k, double bound);

  const Ranking& ranking() const { return ranking_; }

 private:
  // One pass down the list: a board, what is known of it, and what the solvers have found so far.
  struct Task {
    Board& board;
    Ranking& ranking;
    std::int64_t last_simulation;  // as a reading of `stats_`, or kScaled

    bool linked = false;  // it has factors
    // At most one of these two is set, and neither if the exact solvers are off.
    bool counted = false;  // it has clues with a state, and all are counts
    bool ruled = false;    // it has other clues with a state
    bool whole = false;    // one lattice holds all of it: it has no factors, and is one stretch
    bool crowded = false;  // see `is_crowded`
    bool prefers_prices = false;  // its counts have many states
    bool unlistable = false;      // so many that listing them finds nothing that prices did not

    double open = kInfinity;   // bounds the labelings that the ranking may have missed
    double apart = kInfinity;  // the bound from solving each stretch alone
    bool unrolled = true;      // the clues with a state fitted in regions
    bool hopeless = false;     // no later solver would find anything
  };
  // `run` offers labelings to the ranking, and returns a bound on those that it may have missed.
  struct Entry {
    Solver name;
    bool (*applies)(const Task&);
    double (DefaultSearch::*run)(Task&);
  };
  static const Entry kSolvers[];

  double search(Board& board, double slack);
  double add_lazily(Board& board, double bound);
  double solve(Board& board, Ranking& ranking, std::int64_t last_simulation);
  bool is_open(const Task& task) const {
    return task.open > task.ranking.cutoff() && !deadline_->expired();
  }
  std::span<const int> best_known(const Task& task) const {
    return task.ranking.empty() ? reference_ : task.ranking.labels(0);
  }
  // One of `parts` equal shares of those that are left, or kScaled.
  std::int64_t simulations_until(std::int64_t last, int parts = 1) const {
    return last == SearchOptions::kScaled ? last : (last - stats_->simulations) / parts;
  }

  double by_narrow_beams(Task& task);
  double by_wide_beams(Task& task);
  double by_prices(Task& task);
  double by_regions(Task& task);
  // These are in narrowed_search.cpp.
  double by_stretches(Task& task);
  double by_narrowing(Task& task);
  double by_freezing(Task& task);
  double start_without_states(Task& task);

  void offer_single_changes(const Board& board);
  void offer_exchanges(const Board& board);

  const Options* options_ = nullptr;
  Deadline* deadline_ = nullptr;
  Stats* stats_ = nullptr;
  bool crowded_ = false;  // see `is_crowded`; and prices can take the board
  Chain chain_;
  LatticeSearch lattice_search_;
  PriceSearch price_search_;
  Decomposition decomposition_{chain_.spare()};
  StretchSearch stretches_{lattice_search_};
  Ranking ranking_, relaxed_;
  LabelSequence reference_;  // legal on the chain
  LabelSequence apart_;      // each stretch's best
  AlignedScores rows_;
  std::vector<std::pair<double, std::size_t>> changes_;
};

}  // namespace gugo
