#include "inference/sampler.hpp"

#include <cmath>

#include "solvers/elimination.hpp"

namespace gugo {
namespace {

// Neighbours on this ladder are close enough to trade places; at its end a ban costs half a nat.
constexpr std::array<double, 5> kInverseTemperatures{1, 0.6, 0.35, 0.18, 0.05};
// A hot copy mixes by itself, so its steps may be small.
constexpr std::size_t kHotEntries = 64;
// A large region still gets these steps, the first few of which only forget the start.
constexpr int kFewestSteps = 50;
constexpr int kWarmUp = 10;
// The usual effort is this much work or this many steps, whichever comes first.
constexpr double kUsualWork = 3e8;
constexpr double kUsualSteps = 8000;
// A tempered region gets up to this many times that, while its estimate is in doubt.
constexpr double kMostEffort = 8;
constexpr double kStandardError = 0.008;  // an error of 0.05 is then six of them
// A batch is long enough to forget the one before, and so many give their spread within a third.
constexpr int kStepsABatch = 500;
constexpr int kFewestBatches = 8;

// The mean of each square's marginals over the steps in which it was free.
class Estimate {
 public:
  // The start counts for next to nothing, but stands in for a square that is never free.
  Estimate(const Region& region, const Assignment& start)
      : region_(region), cells_(region.unary.size()) {
    for_each_cell([&](int id, int choice, Cell& cell) {
      cell.weight = 1e-12;
      cell.sum = choice == start[id] ? cell.weight : 0;
    });
  }

  void add(const EliminationPlan& plan, const AlignedScores& rows, double weight) {
    for_each_cell([&](int id, int choice, Cell& cell) {
      if (plan.size(id) == 1) return;
      cell.weight += weight;
      cell.sum += weight * rows[region_.variables[id].at + choice];
    });
  }

  // Ends a batch of steps. Returns the greatest standard error, by the spread between batches.
  double end_batch() {
    double most = 0;
    for_each_cell([&](int /*id*/, int /*choice*/, Cell& cell) {
      const double sum = cell.sum - std::exchange(cell.sum_before, cell.sum);
      const double weight = cell.weight - std::exchange(cell.weight_before, cell.weight);
      cell.sums += sum * sum;
      cell.products += sum * weight;
      cell.weights += weight * weight;
      const double mean = cell.sum / cell.weight;
      const double spread = cell.sums - 2 * mean * cell.products + mean * mean * cell.weights;
      most = std::max(most, spread / (cell.weight * cell.weight));
    });
    return std::sqrt(most);
  }

  void write(AlignedScores& out) {
    out.assign(region_.unary.size(), 0.0);
    for_each_cell([&](int id, int choice, const Cell& cell) {
      out[region_.variables[id].at + choice] = cell.sum / cell.weight;
    });
  }

 private:
  struct Cell {
    double sum = 0, weight = 0;
    double sum_before = 0, weight_before = 0;    // when the last batch ended
    double sums = 0, products = 0, weights = 0;  // second moments of the batches
  };

  template <class Visit>
  void for_each_cell(const Visit& visit) {
    for (int id = 0; id < region_.squares; ++id) {
      const Region::Variable& variable = region_.variables[id];
      for (int choice = 0; choice < variable.size; ++choice) {
        visit(id, choice, cells_[variable.at + choice]);
      }
    }
  }

  const Region& region_;
  std::vector<Cell> cells_;
};

}  // namespace

bool sample_marginals(const Region& region, const Assignment& start, std::size_t block_entries,
                      Random& random, Deadline& deadline, AlignedScores& out) {
  Elimination elimination;
  const std::size_t levels =
      region.squares <= kMostSquaresToTemper ? kInverseTemperatures.size() : 1;
  std::vector<Assignment> copies(levels, start);
  Estimate estimate(region, start);
  AlignedScores rows, loose;
  if (levels > 1) copy_scores(region.unary, loose);
  // A count's shortfall is a ban on its last tally, which hot copies must be free to take.
  if (levels > 1 && region.size() > region.squares) {
    std::fill_n(&loose[region.variables[region.squares].at],
                loose.size() - region.variables[region.squares].at, 0.0);
  }

  const std::size_t before = deadline.spent();
  int step = 0;
  for (; !deadline.expired(); ++step) {
    const double effort =
        std::max(step / kUsualSteps, static_cast<double>(deadline.spent() - before) / kUsualWork);
    if (step >= kFewestSteps && effort >= (levels > 1 ? kMostEffort : 1)) break;
    if (step > 0 && step % kStepsABatch == 0) {
      const bool steady = estimate.end_batch() < kStandardError;
      if (steady && effort >= 1 && step >= kFewestBatches * kStepsABatch) break;
    }
    for (std::size_t level = 0; level < levels; ++level) {
      const std::size_t entries = level == 0 ? block_entries : std::min(block_entries, kHotEntries);
      if (!elimination.plan().make_narrow(region, level == 0 ? region.unary : loose, entries,
                                          copies[level], random, deadline) ||
          !elimination.run(region, Elimination::Mode::kSum, deadline,
                           kInverseTemperatures[level])) {
        break;
      }
      elimination.sample(random, copies[level]);
      if (level > 0) continue;
      elimination.marginals(rows, deadline);
      estimate.add(elimination.plan(), rows, step < kWarmUp ? 1e-6 : 1);
    }
    for (std::size_t level = step % 2; level + 1 < levels; level += 2) {
      const auto gain = [&](double inverse_temperature) {
        return region.score(copies[level + 1], inverse_temperature) -
               region.score(copies[level], inverse_temperature);
      };
      if (std::log(random.uniform()) <
          gain(kInverseTemperatures[level]) - gain(kInverseTemperatures[level + 1])) {
        std::swap(copies[level], copies[level + 1]);
      }
    }
  }
  estimate.write(out);
  return step > kWarmUp;
}

}  // namespace gugo
