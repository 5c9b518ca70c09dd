// Improves a region's best assignment: holds a few variables, and solves the rest exactly.
#pragma once

#include "solvers/elimination.hpp"

namespace gugo {

// It climbs until a step gains nothing, then shakes the best assignment and climbs from there.
class LocalSearch {
 public:
  void reset(std::uint64_t seed) {
    random_ = Random(seed);
    best_ = kBan;
  }

  // The ranking must not be empty. Returns whether the step added to it.
  bool step(const Region& region, Elimination& elimination, Ranking& ranking, Deadline& deadline);

 private:
  Random random_;
  Assignment current_;
  double score_ = kBan;  // of `current_`
  double best_ = kBan;   // the ranking's, after the last step
  int idle_ = 0;
};

}  // namespace gugo
