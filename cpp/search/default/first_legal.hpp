// A last resort for a search that ran out of budget with no legal labeling.
//
// It fills the squares from left to right, and after each move strikes every label that an edge or
// a two-square factor leaves without a legal partner (maintaining arc consistency; Sabin and
// Freuder 1994). A move that empties a square is taken back, but no earlier one, so the work is
// linear and success is not certain. Other clues are only checked at the end.
#pragma once

#include "board/board.hpp"
#include "solvers/ranking.hpp"
#include "support/deadline.hpp"

namespace gugo {

// Offers one label on every square, which costs next to nothing and may beat a hurried rounding.
// Fills the board too if the ranking was empty. It goes on past the deadline.
void offer_first_legal(const Board& board, Ranking& ranking, Deadline& deadline);

}  // namespace gugo
