#include "inference/marginals.hpp"

#include <cmath>
#include <numeric>

#include "inference/sampler.hpp"
#include "regions/region_builder.hpp"
#include "solvers/chain.hpp"
#include "solvers/elimination.hpp"
#include "solvers/lattice_sums.hpp"

namespace gugo {
namespace {

constexpr std::size_t kOrderEntries = std::size_t{1} << 20;

// Calls visit(region, how many are left) for the regions of the whole board, until one says no.
template <class Visit>
bool for_each_region(const Board& board, const Labels& legal, Deadline& deadline,
                     const Visit& visit) {
  ClueIndex index;
  Domains domains;
  Partition partition;
  RegionBuilder builder;
  index.build(board);
  domains.reset(board);
  builder.reset(board, index, domains);
  const std::span<const Group> groups = partition.split(board, domains);
  for (std::size_t k = 0; k < groups.size(); ++k) {
    if (!visit(builder.build(groups[k], legal, deadline), groups.size() - k)) return false;
  }
  return true;
}

// Copies rows that are laid out as Region::unary to the board's squares and labels.
void scatter(const Region& region, const Values& rows, int stride, double* out) {
  for (const auto& variable : std::span(region.variables).first(region.squares)) {
    double* row = out + static_cast<std::size_t>(variable.square) * stride;
    for (std::size_t at = variable.at; at < variable.at + variable.size; ++at) {
      row[region.label_of[at]] = rows[at];
    }
  }
}

void chain_probabilities(const Board& board, Deadline& deadline, double* out) {
  BoardSum<double> sum;
  sum.load(board);
  sum.run(deadline);
  for (int at = 0; at < board.squares; ++at, out += board.labels) sum.probabilities(at, out);
}

}  // namespace

bool marginals(const Board& board, const Labels& legal, const Options& options, Deadline& deadline,
               double* out) {
  if (board.is_chain()) {
    chain_probabilities(board, deadline, out);
    return true;
  }
  // A rough estimate, which stands wherever time or room runs out.
  const Board frozen = board.frozen(legal);
  chain_probabilities(frozen, deadline, out);
  const SearchOptions& search = options.search;
  const bool countable = search.exact_solvers;

  Random random(options.seed);
  Elimination elimination;
  Assignment start;
  Values rows;
  bool exact = true;
  const auto solve = [&](const Region& region, std::size_t left) {
    const std::size_t entries = search.exact_entries + (search.exact_solvers ? 4 * region.cost : 0);
    if (elimination.plan().make(region, region.unary, entries, deadline) &&
        elimination.run(region, Elimination::Mode::kSum, deadline)) {
      elimination.marginals(rows, deadline);
    } else if (deadline.expired() ||
               (countable && (board.factors.empty() || !board.automata.empty()))) {
      return false;
    } else {
      exact = false;
      const Deadline::Share share(deadline, left);
      region.read(legal, start);
      if (!sample_marginals(region, start, search.block_entries, random, deadline, rows))
        return true;
    }
    scatter(region, rows, board.labels, out);
    return true;
  };
  const bool lattice_first = countable && board.factors.empty() && !board.automata.empty();
  if (!lattice_first && tallies_fit(board) && for_each_region(board, legal, deadline, solve)) {
    return exact;
  }
  LatticeSums sums;
  if (!countable || !sums.estimate(frozen, legal, search.lattice_width, random, deadline))
    return false;
  sums.marginals(out);
  return sums.is_exact() && board.factors.empty();
}

std::vector<int> certainty_order(const Board& board, const Labels& best, Deadline& deadline) {
  Values frozen;
  Values scores;
  board.condition(best, frozen);
  chain_max_marginals(board, frozen, deadline, scores);
  if (!board.is_chain() && tallies_fit(board)) {
    Elimination elimination;
    for_each_region(board, best, deadline, [&](const Region& region, std::size_t /*left*/) {
      if (elimination.plan().make(region, region.unary, kOrderEntries, deadline) &&
          elimination.run(region, Elimination::Mode::kMax, deadline)) {
        elimination.marginals(frozen, deadline);
        scatter(region, frozen, board.stride, scores.data());
      }
      return true;
    });
  }
  std::vector<double> margins(board.squares);
  for (int square = 0; square < board.squares; ++square) {
    double* row = &scores[board.cell(square)];
    const double own = std::exchange(row[best[square]], kBan);
    margins[square] = own - *std::max_element(row, row + board.labels);
  }
  std::vector<int> order(board.squares);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater<>(), [&](int square) { return margins[square]; });
  return order;
}

}  // namespace gugo
