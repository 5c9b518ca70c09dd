// Estimates the marginals of a region that is too wide to eliminate.
#pragma once

#include "regions/region.hpp"
#include "support/deadline.hpp"
#include "support/random.hpp"

namespace gugo {

// The copies of a larger region differ too much ever to trade places.
inline constexpr int kMostSquaresToTemper = 48;

// Blocked Gibbs sampling: each step holds a few variables, and averages the exact marginals of the
// rest. Hotter copies, for which bans are only penalties, trade places with the true one, and so
// carry it between labelings that bans keep apart (parallel tempering, Geyer 1991). `start` must be
// legal. `out` is laid out as Region::unary. Returns false if time ran out during the warm-up.
bool sample_marginals(const Region& region, const Assignment& start, std::size_t block_entries,
                      Random& random, Deadline& deadline, AlignedScores& out);

}  // namespace gugo
