// Solves a chain with counts and automata, by ever wider beams over its lattice.
//
// A narrow beam finds a good labeling, whose score lets the next beam drop more. A beam that drops
// nothing above that score is the proof. Each is 8 times as wide as the last, so all before the
// last add a seventh to its cost.
#pragma once

#include <vector>

#include "options.hpp"
#include "solvers/lattice_best.hpp"

namespace gugo {

class LatticeSearch {
 public:
  // Each fills the ranking, and returns a bound on the labelings that it may have missed, or -inf.
  // The board must have no factors.
  double run(const Board& board, Ranking& ranking, Deadline& deadline, Stats& stats);
  // The two halves of `run`: rough prices and narrow beams, which settle most boards; and after
  // that, on the same board and ranking, good prices and the widest beams.
  double try_quickly(const Board& board, Ranking& ranking, Deadline& deadline, Stats& stats);
  double try_thoroughly();

 private:
  void restart_beams();
  void price(int rounds);
  std::size_t affordable_width() const;
  double widen_to(std::size_t widest);
  bool is_open() const { return open_ > ranking_->cutoff() && !deadline_->expired(); }

  Ranking* ranking_ = nullptr;
  Deadline* deadline_ = nullptr;
  Stats* stats_ = nullptr;
  Lattice lattice_;
  BestPaths paths_;
  std::vector<double> prices_;
  double open_ = kInfinity;
  std::size_t width_ = 0;  // of the next beam
  std::size_t tried_ = 0;  // of the last
};

}  // namespace gugo
