// Finds good legal labelings near a priced chain's best path, by beam search from left to right.
//
// A state is a path so far. Its value is the bound on its completions: the priced score, less what
// the prices are by then known to overstate. It proves nothing, so states that end alike and have
// the same counts are merged even if their factors differ.
#pragma once

#include <cstdint>
#include <vector>

#include "solvers/priced_chain.hpp"
#include "solvers/ranking.hpp"

namespace gugo {

class PricedBeam {
 public:
  // The chain must have looked back at these prices. Offers what it finds to the ranking.
  void run(const PricedChain& chain, const Prices& prices, std::size_t width, Ranking& ranking,
           Deadline& deadline);

 private:
  struct State {
    double value;
    std::uint64_t hash;  // of its counts
    int parent;
    int choice;
  };

  void extend(int square, std::size_t first, double floor);
  void keep_best(int square, std::size_t first, std::size_t width);
  template <class Visit>
  void for_each_counter(int square, const State& from, int choice, const Visit& visit) const;

  const PricedChain* chain_ = nullptr;
  const Prices* prices_ = nullptr;
  std::vector<State> states_, candidates_;
  // For each state of the last square: its counts, then its choice at each pair's first square.
  std::vector<int> memory_, next_memory_;
  std::size_t slots_ = 0;
  std::vector<int> opening_, closing_;  // the pairs that start and end on this square
  std::vector<std::uint64_t> seen_;
  LabelSequence labels_;
};

}  // namespace gugo
