// Solves a chain with counts by dynamic programming over the states that a bound lets through.
#pragma once

#include <vector>

#include "options.hpp"
#include "solvers/lattice.hpp"

namespace gugo {

class CountSearch {
 public:
  // Fills the ranking. Returns a bound on the labelings that it may have missed, or -inf.
  // The board must have no factors, and fit a CountedChain.
  double run(const Board& board, Ranking& ranking, Deadline& deadline, Stats& stats);

 private:
  double pass(std::size_t width);
  void merge(std::size_t first);

  const Board* board_ = nullptr;
  Ranking* ranking_ = nullptr;
  Deadline* deadline_ = nullptr;
  Stats* stats_ = nullptr;
  CountedChain chain_;
  StateTable table_;
  std::vector<CountState> states_;
  Labels labels_;
};

}  // namespace gugo
