// The lattice's best paths: a beam search that knows what it may have missed.
//
// A node's value is its best score so far plus the bound on what can follow, so no path through it
// scores more. Nodes that cannot beat the ranking's cutoff are dropped, and then all but the best
// `width` of a square. If nothing above the cutoff was dropped, the ranking is proved. For k paths,
// up to k nodes share a state.
#pragma once

#include <vector>

#include "solvers/lattice.hpp"
#include "solvers/ranking.hpp"

namespace gugo {

class BestPaths {
 public:
  // Offers its paths to the ranking, and returns a bound on those that it left out. The lattice
  // must have looked back.
  double run(Lattice& lattice, std::size_t width, Ranking& ranking, Deadline& deadline);

 private:
  friend class Lattice;

  // One square of a path. A node's link is its parent's step, and after `thin` its own.
  struct Step {
    int label, parent;
  };

  void enter(int square);
  template <class Mask, class Visit>
  void spread(Lattice::Group group, const Mask& mask, const Visit& visit);
  void arrive(Lattice::Group group, int label, double gain, Layer& layer);
  bool thin(Layer& layer);

  double reach(const Layer::Node& node, int label) const {
    return (node.value - after_[node.label]) + moves_[node.label * stride_ + label];
  }
  void raise_floor(const Layer& layer);
  void keep_best_of_each_state(Layer& layer);
  void forget_dead_ends(Layer& layer);

  Lattice* lattice_ = nullptr;
  Deadline* deadline_ = nullptr;
  std::size_t width_ = 0, paths_ = 1;
  int stride_ = 0;
  double cutoff_ = kBan;
  double floor_ = kBan;         // the cutoff, or more once the square is sure to be thinned
  std::size_t next_raise_ = 0;  // at this many nodes
  double dropped_ = kBan;
  const double* after_ = nullptr;  // of the square before the entered one
  const double* moves_ = nullptr;
  const double* ahead_ = nullptr;
  AlignedScores row_;
  std::vector<double> values_;
  std::vector<std::size_t> arrivals_;  // by state
  std::vector<Layer::Node> ends_;
  std::vector<Step> steps_;
  std::size_t next_forgetting_ = 0;  // at this many steps
  std::vector<int> moved_to_;
  LabelSequence labels_;
};

}  // namespace gugo
