// Writes a clue with a state out square by square, over the states that the labels left can reach.
//
// Only a square whose labels act differently gets a step. The squares after it, up to the next
// such, each move every state one way, so their weights go on its arcs; so does the final weight. A
// region holds each step as a tally.
#pragma once

#include <functional>
#include <span>

#include "board/board.hpp"
#include "clues/automaton.hpp"

namespace gugo {

struct UnrolledStep {
  int square;
  int states;                            // after it; 1 or more
  std::span<const Automaton::Arc> arcs;  // (states before it, labels)
};

// Whether the labels that are not banned in a padded row act differently on the clue.
bool can_change(const StatefulTerm& term, const double* row, int labels);

// Calls visit(step) in order, from one state. `rows` is laid out as Board::unary, with -inf for the
// labels that are struck. Returns false at once if `visit` does, or a square has too many states.
bool unroll(const Board& board, const AlignedScores& rows, const StatefulTerm& term,
            const std::function<bool(const UnrolledStep&)>& visit);

}  // namespace gugo
