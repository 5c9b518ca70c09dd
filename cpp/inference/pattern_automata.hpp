// Patterns as automata, so that the lattice can sum them.
//
// Eliminating a pattern over three squares takes labels^3 entries a square, though only a few
// labels matter to it. Its automaton's state has a bit for each match under way: bit d says that
// the match begun d squares ago still holds (shift-and: Baeza-Yates and Gonnet 1992).
#pragma once

#include <vector>

#include "board/board.hpp"

namespace gugo {

class PatternAutomata {
 public:
  // The same board with no factors, which lasts as long as this does. Null unless all factors are
  // short patterns that elimination would find costly.
  const Board* replace(const Board& board);

 private:
  Board board_;
  std::vector<PlacedClue> automata_;
};

}  // namespace gugo
