#include "inference/pattern_automata.hpp"

#include <cmath>

#include "clues/automaton.hpp"

namespace gugo {
namespace {

// A pattern's automaton has 2^reach states, most of which are never met.
constexpr int kFarthestPatternReach = 8;
// Up to this many entries a square, elimination is as quick as the lattice, and never refuses.
constexpr double kCheapTableEntries = 4096;

PlacedClue automaton_of(const Clue& pattern, std::size_t labels) {
  const std::size_t states = std::size_t{1} << pattern.offsets.back();
  Indices next(states * labels);
  std::vector<double> weights(next.size(), 0.0);
  for (std::size_t label = 0; label < labels; ++label) {
    std::size_t holds = 2 * states - 1;
    for (std::size_t k = 0; k < pattern.sets.size(); ++k) {
      if (!pattern.sets[k].contains(static_cast<int>(label))) holds ^= 1U << pattern.offsets[k];
    }
    for (std::size_t state = 0; state < states; ++state) {
      const std::size_t alive = (2 * state + 1) & holds;
      next[state * labels + label] = static_cast<std::int64_t>(alive % states);
      if (alive >= states) weights[state * labels + label] = pattern.weight;
    }
  }
  const std::vector<std::size_t> shape{states, labels};
  return make_stateful(std::make_unique<Automaton>(
      AutomatonTables{next, shape, ArrayView{weights.data(), shape}, {}, {}, {}}));
}

}  // namespace

const Board* PatternAutomata::replace(const Board& board) {
  int reach = 0;
  for (const Factor& factor : board.factors) {
    if (factor.table != nullptr) return nullptr;
    reach = std::max(reach, factor.clue->offsets.back());
  }
  if (reach > kFarthestPatternReach || std::pow(board.labels, reach + 1) <= kCheapTableEntries) {
    return nullptr;
  }
  board_ = board;
  board_.factors.clear();
  board_.scopes.clear();
  // Uses of one pattern at consecutive starts become one automaton over their squares.
  const Clue* last = nullptr;
  for (const Factor& factor : board.factors) {
    const std::span<const int> scope = board.scope(factor);
    if (std::exchange(last, factor.clue) != factor.clue) {
      automata_.push_back(automaton_of(*factor.clue, board.labels));
    } else if (board_.stateful.back().end == scope.back()) {
      ++board_.stateful.back().end;
      continue;
    }
    board_.stateful.push_back(
        {automata_.back().clue->stateful.get(), scope.front(), scope.back() + 1});
  }
  return &board_;
}

}  // namespace gugo
