// The default search on a board with automata. It stops at the first proof:
//
//   1. Each stretch on its own lattice, with the clues between stretches granted their best values.
//   2. Regions, over the labels that the stretches' lattices leave; without factors, one lattice
//   too.
//      Beside a ban or a crossing clue, labels are struck by how far the best labeling may be
//      behind the bound. That gap is guessed, and widened until the labeling found lies within it.
//   3. If the automata fit in no regions, a good labeling, found with the factors frozen.
#pragma once

#include "search/default/decomposition.hpp"
#include "search/default/stretch_search.hpp"

namespace gugo {

class AutomataSearch {
 public:
  AutomataSearch(LatticeSearch& lattice, Decomposition& regions)
      : lattice_(lattice), regions_(regions), stretches_(lattice) {}

  // `reference` must be legal on the chain. Fills the ranking, and returns a bound on the labelings
  // that it may have missed, or -inf. The board is as it was on return.
  double run(Board& board, std::span<const int> reference, std::int64_t simulations,
             const Options& options, Ranking& ranking, Deadline& deadline, Stats& stats);

 private:
  bool is_open() const { return open_ > ranking_->cutoff() && !deadline_->expired(); }
  double solve_apart(const Board& board);
  bool search_narrowed(bool whole);
  void start_without_automata(Board& board, Labels& start);
  double decompose(const Board& board, Ranking& ranking, int parts);

  LatticeSearch& lattice_;
  Decomposition& regions_;
  StretchSearch stretches_;
  const Options* options_ = nullptr;
  Ranking* ranking_ = nullptr;
  Deadline* deadline_ = nullptr;
  Stats* stats_ = nullptr;
  std::int64_t simulations_ = 0;  // that are left
  Labels labels_;                 // each stretch's best
  double apart_ = kInfinity;      // the bound from those
  double open_ = kInfinity;
};

}  // namespace gugo
