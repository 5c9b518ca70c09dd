// The default search, from top to bottom. It stops as soon as a bound meets the best labeling.
//
//   1. `search` runs Viterbi on the chain, with every other clue granted its best value.
//   2. `add_lazily` leaves out each clue with a state until a labeling breaks it.
//   3. `solve` goes down `kSolvers`, and runs each solver that applies.
//   4. If no legal labeling has turned up, or time ran out, first_legal.hpp is the last resort.
#include "search/default/default_search.hpp"

#include "search/default/count_load.hpp"
#include "search/default/first_legal.hpp"

namespace gugo {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it only stores pointers to functions.
constinit const DefaultSearch::Entry DefaultSearch::kSolvers[] = {
    // Narrow beams over the states of all clues prove most real sequences in microseconds.
    {Solver::kLattice, [](const Task& task) { return task.whole && !task.crowded; },
     &DefaultSearch::by_narrow_beams},
    // A document gets a lattice for each sentence. That is a proof unless clues join sentences.
    {Solver::kStretches, [](const Task& task) { return task.ruled && !task.whole; },
     &DefaultSearch::by_stretches},
    // Counts with too many states to list become prices on the chain, with branching.
    {Solver::kPrices,
     [](const Task& task) { return task.prefers_prices && PriceSearch::takes(task.board); },
     &DefaultSearch::by_prices},
    {Solver::kLattice, [](const Task& task) { return task.whole; }, &DefaultSearch::by_wide_beams},
    // The lattices strike labels until the clues unroll into regions. A vast clue that no beam
    // could hold does not unroll either.
    {Solver::kNarrowing,
     [](const Task& task) {
       const bool vast = std::ranges::any_of(task.board.stateful, &StatefulTerm::is_vast);
       return task.ruled && !(task.whole && vast && !task.ranking.empty());
     },
     &DefaultSearch::by_narrowing},
    // Easy squares are settled, and the rest fall into regions. Each gets messages, elimination,
    // spots and at last the tree: see branch_and_bound.hpp.
    {Solver::kRegions, [](const Task& task) { return !task.ruled && tallies_fit(task.board); },
     &DefaultSearch::by_regions},
    {Solver::kPrices,
     [](const Task& task) {
       return task.counted && !task.prefers_prices && PriceSearch::takes(task.board);
     },
     &DefaultSearch::by_prices},
    // Nothing proved the board. Lattices with the factors frozen may still find a better labeling.
    {Solver::kFrozen, [](const Task& task) { return task.linked && (task.counted || task.ruled); },
     &DefaultSearch::by_freezing},
};

void DefaultSearch::begin(const Options& options, Deadline& deadline, Stats& stats) {
  options_ = &options;
  deadline_ = &deadline;
  stats_ = &stats;
}

double DefaultSearch::best(Board& board) { return search(board, 0); }
double DefaultSearch::any_legal(Board& board) { return search(board, kBan); }

double DefaultSearch::search(Board& board, double slack) {
  ranking_.reset(1, board.squares, slack);
  ++stats_->evaluations;
  stats_->record(Solver::kViterbi);
  crowded_ = false;
  const Chain::Path path = chain_.best_path(board, *deadline_, reference_);
  if (path == Chain::Path::kNone) return kBan;
  double bound = board.chain_score(reference_);
  double score = bound;
  for (const Factor& factor : board.factors) {
    bound += factor.top();
    score += board.value(factor, reference_.data());
  }
  for (const StatefulTerm& term : board.stateful) {
    bound += term.top();
    score += term.value(reference_);
  }
  ranking_.offer(reference_, score);

  if (path == Chain::Path::kLegal) {
    bound = kInfinity;
  } else if (bound > ranking_.cutoff()) {
    crowded_ = options_->search.exact_solvers && is_crowded(board, reference_) &&
               PriceSearch::takes(board);
    const bool at_once = crowded_ || is_priced_at_once(board) ||
                         std::ranges::none_of(board.stateful, &StatefulTerm::may_wait);
    bound = at_once ? std::min(bound, solve(board, ranking_, options_->search.simulations))
                    : add_lazily(board, bound);
  }
  if ((ranking_.empty() || deadline_->expired()) && bound > ranking_.cutoff()) {
    stats_->record(Solver::kFirstLegal);
    offer_first_legal(board, ranking_, *deadline_);
  }
  return bound <= ranking_.cutoff() ? ranking_.best() : bound;
}

// Each clue with a state ties all its squares together and multiplies the states, so it joins the
// board only once a labeling breaks it (Tromble and Eisner 2006). One that waits never adds to a
// score, so the board without it bounds the board with it.
double DefaultSearch::add_lazily(Board& board, double bound) {
  // After so many rounds all clues join. A round costs only a few passes if one lattice holds the
  // board and there are no prices to tune, so such a board may have more.
  const int rounds = board.factors.empty() && !has_counts(board) ? 12 : 3;
  const std::vector<StatefulTerm> all = board.stateful;
  std::vector<StatefulTerm> active, waiting = all;
  const auto admit_if = [&](const auto& joins) {
    const auto joining = std::ranges::stable_partition(waiting, std::not_fn(joins));
    const bool any = !joining.empty();
    active.insert(active.end(), joining.begin(), joining.end());
    waiting.erase(joining.begin(), joining.end());
    return any;
  };
  admit_if([](const StatefulTerm& term) { return !term.may_wait(); });
  bool last = false;
  for (int round = 0; bound > ranking_.cutoff() && !last && !deadline_->expired(); ++round) {
    const bool any = admit_if([&](const auto& term) { return term.value(reference_) != 0; });
    if (round >= rounds || (round > 0 && !any)) admit_if([](const auto& /*term*/) { return true; });
    last = waiting.empty();

    board.stateful = active;
    relaxed_.reset(1, board.squares, ranking_.slack());
    relaxed_.offer(reference_, board.score(reference_));
    if (!ranking_.empty()) relaxed_.offer(ranking_.labels(0), board.score(ranking_.labels(0)));
    {
      const int parts = last ? 1 : 2;
      const Deadline::Share share(*deadline_, parts);
      const std::int64_t own = simulations_until(options_->search.simulations, parts);
      const double open = solve(board, relaxed_, own < 0 ? own : stats_->simulations + own);
      const bool first_will_do = ranking_.slack() < 0 && !relaxed_.empty();
      if (!first_will_do) bound = std::min(bound, std::max(open, relaxed_.best()));
    }
    board.stateful = all;
    if (relaxed_.empty()) continue;
    reference_.assign(relaxed_.labels(0).begin(), relaxed_.labels(0).end());
    ranking_.offer(reference_, board.score(reference_));
  }
  return bound;
}

// Returns a bound on the labelings that it may have missed.
double DefaultSearch::solve(Board& board, Ranking& ranking, std::int64_t last_simulation) {
  Task task{board, ranking, last_simulation};
  task.linked = !board.factors.empty();
  task.crowded = crowded_;
  if (options_->search.exact_solvers && board.has_unpriced_states()) {
    task.ruled = true;
    task.whole = stretches_.split(board, StretchSearch::Cuts::kAroundVast) == 1 && !task.linked;
  } else if (options_->search.exact_solvers && !board.stateful.empty()) {
    task.counted = true;
    task.whole = !task.linked;
    const int bits = bits_of_counts(board);
    task.prefers_prices = crowded_ || bits > (task.linked ? kTalliedBits : kListedBits);
    task.unlistable = bits > kHopelessBits;
  }
  for (const auto& [name, applies, run] : kSolvers) {
    if (!is_open(task) || task.hopeless) break;
    if (!applies(task)) continue;
    stats_->record(name);
    const double open = (this->*run)(task);
    task.open = std::min(task.open, open);
  }
  return task.open;
}

double DefaultSearch::by_narrow_beams(Task& task) {
  return lattice_search_.try_quickly(task.board, task.ranking, *deadline_, *stats_);
}

double DefaultSearch::by_wide_beams(Task& task) {
  if (task.crowded) by_narrow_beams(task);
  return lattice_search_.try_thoroughly();
}

double DefaultSearch::by_prices(Task& task) {
  // Half of the time is kept for the solvers that list states, if those have a chance.
  const Deadline::Share share(*deadline_, task.prefers_prices && !task.unlistable ? 2 : 1);
  const double open = price_search_.run(task.board, simulations_until(task.last_simulation),
                                        *options_, task.ranking, *deadline_, *stats_);
  task.hopeless = task.unlistable && !task.ranking.empty();
  return open;
}

double DefaultSearch::by_regions(Task& task) {
  return decomposition_.run(task.board, best_known(task), simulations_until(task.last_simulation),
                            *options_, task.ranking, *deadline_, *stats_);
}

}  // namespace gugo
