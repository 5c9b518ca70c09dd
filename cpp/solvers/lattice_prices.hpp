// Prices for a lattice's counts, found by following the sign of the subgradient.
#pragma once

#include <vector>

#include "solvers/lattice.hpp"
#include "solvers/ranking.hpp"

namespace gugo {

// Enough rounds for prices of any usual size to settle: a step can grow 1.4 times a round.
inline constexpr int kThoroughPriceRounds = 40;

// From `prices`, at which the lattice must have looked back (empty for all 0), looks for those with
// the least bound, and leaves the lattice at them. Offers the paths that it meets on the way.
void tune_prices(Lattice& lattice, int rounds, std::vector<double>& prices, Ranking& ranking,
                 Deadline& deadline);

}  // namespace gugo
