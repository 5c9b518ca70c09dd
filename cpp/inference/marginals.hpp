// How likely each label is on each square, and how clearly the best one wins.
#pragma once

#include <vector>

#include "board/board.hpp"
#include "options.hpp"
#include "support/deadline.hpp"

namespace gugo {

// Writes (squares, labels) probabilities under p(y) ~ exp(score(y)), and returns whether they are
// exact. `legal` is any legal labeling.
bool marginals(const Board& board, const Labels& legal, const Options& options, Deadline& deadline,
               double* out);

// The squares by the margin of `best`'s label over the next in max-marginals, greatest first.
// Where a board is too wide for those, off-chain clues are frozen around `best`.
std::vector<int> certainty_order(const Board& board, const Labels& best, Deadline& deadline);

}  // namespace gugo
