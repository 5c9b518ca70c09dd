#include "solvers/lattice_prices.hpp"

namespace gugo {

// Each price moves against its count's miss by a step that grows while the miss keeps its sign, and
// shrinks when it turns, as in Rprop (Riedmiller and Braun 1993). That needs no knowledge of the
// scores' scale.
void tune_prices(Lattice& lattice, int rounds, std::vector<double>& prices, Ranking& ranking,
                 Deadline& deadline) {
  // Scores are in nats. A turn takes back under half of a step, so that growth cannot cycle.
  constexpr double kFirstStep = 0.5;
  constexpr double kGrowth = 1.4;
  constexpr double kTurn = -0.4;
  const std::vector<CountTerm>& counts = lattice.counts();
  prices.resize(counts.size(), 0.0);
  std::vector<double> best = prices;
  std::vector<double> steps(counts.size(), 0.0);
  double least = lattice.bound();
  LabelSequence labels;
  for (int round = 0; round < rounds && !deadline.expired(); ++round) {
    lattice.best_path(labels);
    ranking.offer(labels, lattice.score(labels));
    if (lattice.bound() <= ranking.cutoff()) return;
    bool moved = false;
    for (std::size_t id = 0; id < counts.size(); ++id) {
      const Quota& quota = counts[id].clue->quota;
      const int count = lattice.sums()[id];
      const std::int64_t low = prices[id] < 0 ? quota.at_most : quota.at_least;
      const std::int64_t high = prices[id] > 0 ? quota.at_least : quota.at_most;
      if (count >= low && count <= high) continue;
      const double way = count < low ? 1 : -1;
      steps[id] =
          steps[id] == 0 ? kFirstStep * way : steps[id] * (steps[id] * way > 0 ? kGrowth : kTurn);
      const double price = prices[id] + steps[id];
      prices[id] = std::clamp(price * prices[id] < 0 ? 0 : price, quota.weight, -quota.weight);
      moved = true;
    }
    if (!moved) break;
    lattice.look_back(prices, deadline);
    if (lattice.bound() < least) {
      least = lattice.bound();
      best = prices;
    }
  }
  if (lattice.bound() == least) return;
  prices = std::move(best);
  lattice.look_back(prices, deadline);
}

}  // namespace gugo
