// The transportation problem: puts each square in one bin, to maximise
//
//   the sum over squares of gain[square][its bin] + the sum over bins of quota.value(its squares),
//
// and gives each bin the price at which every square would choose its own bin freely. With quotas
// of one this is the assignment problem.
//
// Every square starts in its best bin. Each bin passes squares on to a sink, as many as its quota
// likes best, and what is left over moves along shortest paths, one square at a time (successive
// shortest paths; Ahuja, Magnanti and Orlin 1993, section 9.7). The prices are the potentials that
// keep every arc's reduced cost at 0 or more. That needs a quota's value to be concave, as it is.
// A path costs O(squares * bins), and there are at most `squares` of them, plus the lower limits.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "clues/count.hpp"
#include "support/deadline.hpp"

namespace gugo {

class Transport {
 public:
  enum class Outcome { kSolved, kInfeasible, kLate };

  // `gains` is (squares, bins), and may hold -inf.
  Outcome solve(std::span<const double> gains, std::span<const Quota> quotas, Deadline& deadline);

  int bin_of(int square) const { return bin_of_[square]; }
  double price(int bin) const { return potential_[bin] - potential_.back(); }

 private:
  bool move_one(int source);
  void leave(int node, double distance);
  void reach(int node, double distance, int from);
  // What the bin's quota gains by its `unit`-th square.
  double marginal(int bin, std::int64_t unit) const;

  std::span<const double> gains_;
  std::span<const Quota> quotas_;
  int bins_ = 0;  // also the sink's index
  std::vector<int> bin_of_;
  std::vector<std::int64_t> passed_;   // from each bin to the sink
  std::vector<std::int64_t> surplus_;  // of each bin and the sink
  std::vector<double> potential_;
  // Dijkstra's search. A node that is done is infinite in both of the first two.
  std::vector<double> waiting_, closed_;
  std::vector<std::pair<int, double>> done_;  // with their distances
  // How the shortest path comes to a node: the square that moves, or else -1 less the node before.
  std::vector<std::int64_t> arrival_;
};

}  // namespace gugo
