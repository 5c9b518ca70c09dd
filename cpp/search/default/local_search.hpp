// Improves a region's best assignment: holds a few variables, and solves the rest exactly.
//
// A step holds random variables until elimination over the others is cheap, and moves to the best
// assignment that agrees with the held ones, so it never loses (large neighbourhood search; Shaw
// 1998). It proves nothing: what it finds only raises the tree's cutoff.
#pragma once

#include "solvers/elimination.hpp"

namespace gugo {

// It climbs until a step gains nothing, then shakes the best assignment and climbs from there.
class LocalSearch {
 public:
  // `ceilings` is laid out as Region::unary, and tells which choices hold promise.
  void reset(const Region& region, const double* ceilings, std::uint64_t seed);

  // The ranking must not be empty. Returns whether the step added to it.
  bool step(const Region& region, Elimination& elimination, Ranking& ranking, Deadline& deadline);

 private:
  Random random_;
  AlignedScores promising_;  // for a large region: its `unary`, with all but a few choices banned
  AlignedScores live_;       // those and the current choices
  Assignment current_;
  double score_ = kBan;  // of `current_`
  double best_ = kBan;   // the ranking's, after the last step
  int idle_ = 0;
};

}  // namespace gugo
