#include "evaluators/sampler.hpp"

#include <cmath>

#include "evaluators/elimination.hpp"

namespace gugo {
namespace {

constexpr std::array<double, 5> kHeats{1, 0.6, 0.35, 0.18, 0.05};
constexpr std::size_t kHotEntries = 64;
// The copies of a larger region differ too much ever to trade places.
constexpr int kMostSquaresToTemper = 48;
constexpr std::size_t kWork = 300'000'000;
constexpr int kFewestSteps = 50;
constexpr int kMostSteps = 8000;
constexpr int kWarmUp = 10;

}  // namespace

bool sample_marginals(const Region& region, const Assignment& start, std::size_t block_entries,
                      Random& random, Watch& watch, Values& out) {
  Elimination elimination;
  const std::size_t levels = region.squares <= kMostSquaresToTemper ? kHeats.size() : 1;
  std::vector<Assignment> copies(levels, start);
  Values rows;
  // The start counts for next to nothing, but stands in for a variable that is never free.
  constexpr double kStartWeight = 1e-12;
  std::vector<double> weights(region.squares, kStartWeight);
  out.assign(region.unary.size(), 0.0);
  for (int id = 0; id < region.squares; ++id)
    out[region.variables[id].at + start[id]] = kStartWeight;

  const std::size_t before = watch.spent();
  int step = 0;
  for (; step < kMostSteps && !watch.expired(); ++step) {
    if (step >= kFewestSteps && watch.spent() - before > kWork) break;
    for (std::size_t level = 0; level < levels; ++level) {
      const std::size_t entries = level == 0 ? block_entries : std::min(block_entries, kHotEntries);
      if (!elimination.plan().make_narrow(region, region.unary, entries, copies[level], random,
                                          watch) ||
          !elimination.run(region, Elimination::Mode::kSum, watch, kHeats[level])) {
        break;
      }
      elimination.sample(random, copies[level]);
      if (level > 0) continue;
      elimination.marginals(rows, watch);
      const double weight = step < kWarmUp ? 1e-6 : 1;
      for (int id = 0; id < region.squares; ++id) {
        if (elimination.plan().size(id) == 1) continue;
        const Region::Variable& variable = region.variables[id];
        weights[id] += weight;
        for (std::size_t at = variable.at; at < variable.at + variable.size; ++at) {
          out[at] += weight * rows[at];
        }
      }
    }
    for (std::size_t level = step % 2; level + 1 < levels; level += 2) {
      const auto gain = [&](double heat) {
        return region.score(copies[level + 1], heat) - region.score(copies[level], heat);
      };
      if (std::log(random.uniform()) < gain(kHeats[level]) - gain(kHeats[level + 1])) {
        std::swap(copies[level], copies[level + 1]);
      }
    }
  }
  for (int id = 0; id < region.squares; ++id) {
    const Region::Variable& variable = region.variables[id];
    for (int k = 0; k < variable.size; ++k) out[variable.at + k] /= weights[id];
  }
  return step > kWarmUp;
}

}  // namespace gugo
