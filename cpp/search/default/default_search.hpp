// The default search. It tries the cheapest proof first:
//
//   1. Viterbi on the chain, with every other clue granted its best value.
//   2. With counts and automata as the only other clues, dynamic programming over their states.
//   3. With many counts, or counts and two-square factors, prices for both and branching.
//   4. Settling the easy squares, then a relaxation, elimination or a tree for each region.
//
// Each count or automaton ties all its squares together and multiplies the states, so it joins the
// board only once a labeling breaks it (Tromble and Eisner 2006).
#pragma once

#include <vector>

#include "search/default/automata_search.hpp"
#include "search/default/decomposition.hpp"
#include "search/default/lattice_search.hpp"
#include "search/default/price_search.hpp"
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
  double search(Board& board, double slack);
  double add_lazily(Board& board, double bound);
  double solve(Board& board, Ranking& ranking, std::int64_t simulations);
  double solve_with_counts(Board& board, Ranking& ranking, std::int64_t simulations);
  double decompose(const Board& board, std::span<const int> start, Ranking& ranking,
                   std::int64_t simulations);
  void offer_single_changes(const Board& board);
  std::int64_t simulations_left() const;

  const Options* options_ = nullptr;
  Deadline* deadline_ = nullptr;
  Stats* stats_ = nullptr;
  Chain chain_;
  LatticeSearch lattice_search_;
  PriceSearch price_search_;
  bool crowded_ = false;  // see `is_crowded`; and prices can take the board
  Decomposition decomposition_{chain_.spare()};
  AutomataSearch automata_search_{lattice_search_, decomposition_};
  Ranking ranking_, relaxed_;
  Labels reference_;  // legal on the chain
  Values rows_;
  std::vector<std::pair<double, std::size_t>> changes_;
};

}  // namespace gugo
