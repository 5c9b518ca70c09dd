// What is asked of the distribution p(y) = exp(score(y)) / Z, and where the answers go.
#pragma once

#include <cstdint>
#include <vector>

#include "support/limits.hpp"

namespace gugo {

// Each event says that the squares from `begin` on have a label in a set, one set for each.
class Events {
 public:
  using Set = const std::uint8_t*;  // by label: 1 for a member

  void clear() {
    begins_.clear();
    sets_.clear();
    firsts_.assign(1, 0);
  }
  // Starts an event, which `extend` then gives the set of one square after another.
  void open(int begin) {
    begins_.push_back(begin);
    firsts_.push_back(sets_.size());
  }
  void extend(Set set) {
    sets_.push_back(set);
    ++firsts_.back();
  }

  std::size_t size() const { return begins_.size(); }
  int begin(std::size_t event) const { return begins_[event]; }
  int end(std::size_t event) const {
    return begins_[event] + static_cast<int>(firsts_[event + 1] - firsts_[event]);
  }
  Set set(std::size_t event, int square) const {
    return sets_[firsts_[event] + (square - begins_[event])];
  }

 private:
  std::vector<int> begins_;
  std::vector<std::size_t> firsts_{0};
  std::vector<Set> sets_;
};

struct Posterior {
  double* row(int square, int count) const {
    return labels + static_cast<std::size_t>(square) * count;
  }

  double* labels = nullptr;        // (squares, labels): each label's probability
  double* pairs = nullptr;         // if wanted, (labels, labels): neighbours' expected counts
  const Events* events = nullptr;  // if wanted
  double* chances = nullptr;       // the probability of each event
  double log_partition = kBan;     // log Z, if exact
  bool exact = false;
};

}  // namespace gugo
