#include "inference/marginals.hpp"

#include <cmath>
#include <numeric>
#include <string_view>

#include "inference/pattern_automata.hpp"
#include "inference/sampler.hpp"
#include "inference/weak_edges.hpp"

namespace gugo {
namespace {

// The order is a convenience, so a region gets tables of a few milliseconds' work for it.
constexpr std::size_t kOrderEntries = std::size_t{1} << 20;
// A sample four times as wide has half the error or less, so two that differ by less than this
// leave the wider well within 0.05.
constexpr double kSamplesAgree = 0.05;
// A wide sample holds much of the mass. Its error is then about a third of the difference, on
// boards of 14 and 28 counts with flat or sharp priors, so a larger one will do.
constexpr std::size_t kWideSample = 1536;
constexpr double kWideSamplesAgree = 0.13;
constexpr std::size_t kFirstSampleWidth = 96;

}  // namespace

bool Inference::exact(const Board& board, const FindLegal& find_legal, const Options& options,
                      Deadline& deadline, Posterior& posterior) {
  posterior.exact = on_chain_or_lattice(board, options, deadline, posterior) ||
                    !take_legal(find_legal, posterior) ||
                    (tallies_fit(board) && on_regions(board, options, deadline, posterior));
  return posterior.exact;
}

void Inference::exact_or_close(const Board& board, const FindLegal& find_legal,
                               const Options& options, Deadline& deadline, Posterior& posterior) {
  posterior.exact = on_chain_or_lattice(board, options, deadline, posterior) ||
                    !take_legal(find_legal, posterior);
  if (posterior.exact) return;
  const bool countable = options.search.exact_solvers;
  // Automata that the lattice refused are too wide to eliminate too.
  if (countable && board.factors.empty() && board.has_unpriced_states() &&
      on_thinned_lattice(board, options, deadline, posterior)) {
    return;
  }
  Board frozen;
  {
    // Building a region takes up to three times as long as this first estimate.
    const Deadline::Share share(deadline, 4);
    frozen = board.frozen(legal_);
    on_chain(frozen, deadline, posterior);
    if (deadline.expired()) return;
  }
  const bool in_regions = tallies_fit(board);
  posterior.exact = in_regions && on_regions(board, options, deadline, posterior);
  if (posterior.exact) return;
  // The sampler moves a count's tallies well, but an automaton's states hardly at all.
  if (countable && !frozen.is_chain() &&
      (board.factors.empty() || board.has_unpriced_states() || !in_regions) &&
      on_thinned_lattice(frozen, options, deadline, posterior)) {
    posterior.exact = posterior.exact && board.factors.empty();
  } else if (in_regions) {
    on_wide_regions(board, options, deadline, posterior);
  }
}

bool Inference::take_legal(const FindLegal& find_legal, Posterior& posterior) {
  const std::span<const int> found = find_legal();
  legal_.assign(found.begin(), found.end());
  posterior.log_partition = kBan;
  return !found.empty();
}

bool Inference::on_chain_or_lattice(const Board& board, const Options& options, Deadline& deadline,
                                    Posterior& posterior) {
  if (board.is_chain()) {
    on_chain(board, deadline, posterior);
    return true;
  }
  PatternAutomata patterns;
  const Board* whole = board.factors.empty() ? &board : patterns.replace(board);
  // Most of the time is kept for what follows a refusal.
  const Deadline::Share share(deadline, 3);
  if (!options.search.exact_solvers || whole == nullptr ||
      !lattice_.exact(*whole, options.search.lattice_width, deadline)) {
    return false;
  }
  read_lattice(posterior);
  return true;
}

void Inference::read_lattice(Posterior& posterior) {
  posterior.log_partition = lattice_.log_partition();
  if (posterior.log_partition == kBan) return;
  lattice_.marginals(posterior.labels);
  if (posterior.pairs != nullptr) lattice_.add_pair_counts(posterior.pairs);
  const Events* events = posterior.events;
  for (std::size_t k = 0; events != nullptr && k < events->size(); ++k) {
    const auto allowed = [&](int square, int label) { return events->set(k, square)[label] != 0; };
    posterior.chances[k] =
        lattice_.probability(events->begin(k), events->end(k), std::cref(allowed));
  }
}

void Inference::on_chain(const Board& board, Deadline& deadline, Posterior& posterior) {
  chain_.load(board);
  posterior.log_partition = chain_.run(deadline);
  if (posterior.log_partition == kBan) return;
  for (int at = 0; at < board.squares; ++at)
    chain_.probabilities(at, posterior.row(at, board.labels));
  if (posterior.pairs != nullptr) chain_.add_pairs(0, board.squares - 1, 1, posterior.pairs);
  for (std::size_t k = 0; posterior.events != nullptr && k < posterior.events->size(); ++k) {
    posterior.chances[k] = chance_on_chain(board.labels, *posterior.events, k);
  }
}

// The chain's distribution is Markov, so an event's probability is a forward pass over its sets.
double Inference::chance_on_chain(int labels, const Events& events, std::size_t event) {
  reached_.clear();
  for (int at = events.begin(event); at < events.end(event); ++at) {
    std::swap(before_, reached_);
    reached_.clear();
    const std::string_view set(reinterpret_cast<const char*>(events.set(event, at)), labels);
    for (auto member = set.find(1); member != set.npos; member = set.find(1, member + 1)) {
      const int label = static_cast<int>(member);
      double mass = at == events.begin(event) ? chain_.probability(at, label) : 0;
      for (const auto& [from, held] : before_) mass += held * chain_.transition(at, from, label);
      if (mass > 0) reached_.emplace_back(label, mass);
    }
  }
  double sum = 0;
  for (const auto& [label, mass] : reached_) sum += mass;
  return sum;
}

// Sums the regions that are narrow, and returns whether all are.
bool Inference::on_regions(const Board& board, const Options& options, Deadline& deadline,
                           Posterior& posterior) {
  wide_.clear();
  const SearchOptions& search = options.search;
  for (const Group& group : regions_.begin(board, legal_, posterior)) {
    if (const Region* region = regions_.build(group, deadline)) {
      // A region as narrow as a chain is exact at any length: its tables are a few times its terms.
      const std::size_t entries =
          search.exact_entries + (search.exact_solvers ? 4 * region->cost : 0);
      if (regions_.fits(*region, entries, deadline) && regions_.sum(*region, deadline)) {
        continue;
      }
    }
    wide_.push_back(group);
  }
  if (wide_.empty()) regions_.finish();
  return wide_.empty();
}

// Widens the sample until it agrees with the one before. Returns whether it drew any.
bool Inference::on_thinned_lattice(const Board& board, const Options& options, Deadline& deadline,
                                   Posterior& posterior) {
  const std::span<const double> rows(posterior.labels, posterior.row(board.squares, board.labels));
  const double alone = board.score(legal_);
  Random random(options.seed);
  std::vector<double> before;
  for (std::size_t width = kFirstSampleWidth;; width *= 4) {
    width = std::min(width, options.search.lattice_width);
    const bool drawn = lattice_.estimate(board, legal_, width, random, deadline);
    // A sample that ran out of time is narrower than the one before.
    if (!drawn || (deadline.expired() && !before.empty() && !lattice_.is_exact())) {
      return !before.empty();
    }
    read_lattice(posterior);
    posterior.exact = lattice_.is_exact();
    if (posterior.exact || width == options.search.lattice_width) return true;
    // Two samples in which only `legal_` got through would agree, and mean nothing.
    const double most = width >= kWideSample ? kWideSamplesAgree : kSamplesAgree;
    const auto agree = [most](double a, double b) { return std::abs(a - b) < most; };
    if (posterior.log_partition > alone + kTolerance && std::ranges::equal(rows, before, agree)) {
      return true;
    }
    before.assign(rows.begin(), rows.end());
  }
}

void Inference::on_wide_regions(const Board& board, const Options& options, Deadline& deadline,
                                Posterior& posterior) {
  // The sampler's tempered copies serve a small region better than messages do.
  const auto is_long = [](const Group& group) {
    return std::ssize(group.squares) > kMostSquaresToTemper;
  };
  if (options.search.exact_solvers && !deadline.expired() && std::ranges::any_of(wide_, is_long)) {
    std::vector<bool> wide(board.squares);
    for (const Group& group : wide_) {
      for (const int square : group.squares) wide[square] = true;
    }
    std::vector<double> chances(posterior.events != nullptr ? posterior.events->size() : 0);
    Posterior across{posterior.labels, nullptr, posterior.events, chances.data()};
    RegionSums sums;
    if (sum_across_weak_edges(board, legal_, wide, options.search.exact_entries, sums, deadline,
                              across)) {
      std::ranges::copy(chances, posterior.chances);
      return;
    }
  }
  Random random(options.seed);
  Assignment start;
  AlignedScores rows;
  for (std::size_t k = 0; k < wide_.size(); ++k) {
    const Region* region = regions_.build(wide_[k], deadline);
    if (region == nullptr) break;
    const Deadline::Share share(deadline, wide_.size() - k);
    region->read(legal_, start);
    if (sample_marginals(*region, start, options.search.block_entries, random, deadline, rows)) {
      scatter(*region, rows, board.labels, posterior.labels);
    }
  }
  regions_.finish();
}

std::vector<int> certainty_order(const Board& board, const LabelSequence& best,
                                 Deadline& deadline) {
  AlignedScores frozen;
  AlignedScores scores;
  board.condition(best, frozen);
  chain_max_marginals(board, frozen, deadline, scores);
  if (!board.is_chain() && tallies_fit(board)) {
    ClueIndex index;
    Domains domains;
    Partition partition;
    RegionBuilder builder;
    Elimination elimination;
    index.build(board);
    domains.reset(board);
    builder.reset(board, index, domains);
    for (const Group& group : partition.split(board, domains)) {
      const Region& region = *builder.build(group, best, deadline);  // It has no time limit.
      if (elimination.plan().make(region, region.unary, kOrderEntries, deadline) &&
          elimination.run(region, Elimination::Mode::kMax, deadline)) {
        elimination.marginals(frozen, deadline);
        scatter(region, frozen, board.stride, scores.data());
      }
    }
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
