// Forward-backward over a chain with counts.
#pragma once

#include "board/board.hpp"
#include "support/deadline.hpp"
#include "support/random.hpp"

namespace gugo {

// Writes (squares, labels) probabilities, and returns whether they are exact. A square with more
// than `width` states keeps a weighted sample of them (priority sampling), which leaves every sum
// unbiased. The states of the labeling `legal` are always kept, so some path always gets through.
// If time runs out before the first square, `out` is left alone.
bool count_marginals(const Board& board, const Labels& legal, std::size_t width, Random& random,
                     Deadline& deadline, double* out);

}  // namespace gugo
