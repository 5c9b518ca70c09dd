#include "search/default/default_search.hpp"

#include "search/default/count_load.hpp"
#include "search/default/first_legal.hpp"

namespace gugo {
namespace {

// After this many rounds all clues join. A round of automata alone costs only a few passes.
constexpr int kLazyRounds = 3;
constexpr int kLazyRoundsOfAutomata = 12;
// Up to this many counts alone on a chain are quicker to price together than to add one by one.
constexpr std::size_t kMostCountsAtOnce = 63;
// A clue may wait only if it never adds to a score, for then a board without it bounds the board
// with it. Span relations could, but almost every labeling breaks them.
bool may_wait(const AutomatonTerm& term) {
  return !term.clue->relations && !term.clue->automaton.rewards();
}

// Moves the terms that `joins` to `active`, and returns whether there were any.
template <class Term, class Joins>
bool admit(std::vector<Term>& waiting, std::vector<Term>& active, const Joins& joins) {
  const auto joining = std::ranges::stable_partition(waiting, std::not_fn(joins));
  const bool any = !joining.empty();
  active.insert(active.end(), joining.begin(), joining.end());
  waiting.erase(joining.begin(), joining.end());
  return any;
}

}  // namespace

void DefaultSearch::begin(const Options& options, Deadline& deadline, Stats& stats) {
  options_ = &options;
  deadline_ = &deadline;
  stats_ = &stats;
}

std::int64_t DefaultSearch::simulations_left() const {
  const std::int64_t budget = options_->search.simulations;
  return budget == SearchOptions::kScaled ? budget : budget - stats_->simulations;
}

double DefaultSearch::best(Board& board) { return search(board, 0); }
double DefaultSearch::any_legal(Board& board) { return search(board, kBan); }

double DefaultSearch::search(Board& board, double slack) {
  ranking_.reset(1, board.squares, slack);
  ++stats_->evaluations;
  crowded_ = false;
  const Chain::Path path = chain_.best_path(board, *deadline_, reference_);
  if (path == Chain::Path::kNone) return kBan;
  double bound = board.chain_score(reference_);
  double score = bound;
  for (const Factor& factor : board.factors) {
    bound += factor.top();
    score += board.value(factor, reference_.data());
  }
  for (const CountTerm& count : board.counts) score += count.value(reference_);
  for (const AutomatonTerm& term : board.automata) {
    bound += term.top();
    score += term.value(reference_);
  }
  ranking_.offer(reference_, score);

  if (path == Chain::Path::kLegal) {
    bound = kInfinity;
  } else if (bound > ranking_.cutoff()) {
    crowded_ = options_->search.exact_solvers && is_crowded(board, reference_) &&
               PriceSearch::takes(board);
    const bool counts_alone = board.factors.empty() && board.automata.empty();
    const bool at_once = board.counts.size() <= (counts_alone ? kMostCountsAtOnce : 0) &&
                         std::ranges::none_of(board.automata, may_wait);
    bound = at_once || crowded_ ? std::min(bound, solve(board, ranking_, simulations_left()))
                                : add_lazily(board, bound);
  }
  const bool unfinished = ranking_.empty() || deadline_->expired();
  if (unfinished && bound > ranking_.cutoff()) offer_first_legal(board, ranking_, *deadline_);
  return bound <= ranking_.cutoff() ? ranking_.best() : bound;
}

double DefaultSearch::add_lazily(Board& board, double bound) {
  const std::vector<CountTerm> all_counts = board.counts;
  const std::vector<AutomatonTerm> all_automata = board.automata;
  std::vector<CountTerm> counts, waiting_counts = all_counts;
  std::vector<AutomatonTerm> automata, waiting_automata = all_automata;
  admit(waiting_automata, automata, std::not_fn(may_wait));
  const auto admit_if = [&](const auto& joins) {
    const bool any = admit(waiting_counts, counts, joins);
    return admit(waiting_automata, automata, joins) || any;
  };
  const int rounds =
      board.factors.empty() && all_counts.empty() ? kLazyRoundsOfAutomata : kLazyRounds;
  bool last = false;
  for (int round = 0; bound > ranking_.cutoff() && !last && !deadline_->expired(); ++round) {
    const bool any = admit_if([&](const auto& term) { return term.value(reference_) != 0; });
    if (round >= rounds || (round > 0 && !any)) admit_if([](const auto& /*term*/) { return true; });
    last = waiting_counts.empty() && waiting_automata.empty();

    board.counts = counts;
    board.automata = automata;
    relaxed_.reset(1, board.squares, ranking_.slack());
    relaxed_.offer(reference_, board.score(reference_));
    if (!ranking_.empty()) relaxed_.offer(ranking_.labels(0), board.score(ranking_.labels(0)));
    const std::int64_t left = simulations_left();
    {
      const Deadline::Share share(*deadline_, last ? 1 : 2);
      const double open = solve(board, relaxed_, last || left < 0 ? left : left / 2);
      const bool first_will_do = ranking_.slack() < 0 && !relaxed_.empty();
      if (!first_will_do) bound = std::min(bound, std::max(open, relaxed_.best()));
    }
    board.counts = all_counts;
    board.automata = all_automata;
    if (relaxed_.empty()) continue;
    reference_.assign(relaxed_.labels(0).begin(), relaxed_.labels(0).end());
    ranking_.offer(reference_, board.score(reference_));
  }
  return bound;
}

// This and the next two return a bound on the labelings that they may have missed.
double DefaultSearch::solve(Board& board, Ranking& ranking, std::int64_t simulations) {
  const bool exact_solvers = options_->search.exact_solvers;
  if (exact_solvers && !board.automata.empty()) {
    return automata_search_.run(board, reference_, simulations, *options_, ranking, *deadline_,
                                *stats_);
  }
  if (exact_solvers && !board.counts.empty()) return solve_with_counts(board, ranking, simulations);
  if (!tallies_fit(board)) return kInfinity;
  return decompose(board, ranking.empty() ? reference_ : ranking.labels(0), ranking, simulations);
}

// Three searches can hold counts: the lattice, regions with tallies, and prices. The first two list
// the counts' states, and go first if those are few.
double DefaultSearch::solve_with_counts(Board& board, Ranking& ranking, std::int64_t simulations) {
  double open = kInfinity;
  const auto is_open = [&] { return open > ranking.cutoff() && !deadline_->expired(); };
  const auto best_known = [&] { return ranking.empty() ? reference_ : ranking.labels(0); };
  const auto left = [&, before = stats_->simulations] {
    return simulations < 0 ? simulations : simulations - (stats_->simulations - before);
  };
  const auto price = [&](bool last) {
    if (!is_open() || !PriceSearch::takes(board)) return false;
    const Deadline::Share share(*deadline_, last ? 1 : 2);
    open =
        std::min(open, price_search_.run(board, left(), *options_, ranking, *deadline_, *stats_));
    return true;
  };
  const bool alone = board.factors.empty();
  if (alone && !crowded_) open = lattice_search_.try_quickly(board, ranking, *deadline_, *stats_);
  if (!is_open()) return open;

  const int bits = bits_of_counts(board);
  const bool hopeless = bits > kHopelessBits;
  const bool priced = (crowded_ || bits > (alone ? kListedBits : kTalliedBits)) && price(hopeless);
  if (!is_open() || (priced && hopeless && !ranking.empty())) return open;
  if (alone) {
    open = std::min(open, crowded_ ? lattice_search_.run(board, ranking, *deadline_, *stats_)
                                   : lattice_search_.try_thoroughly());
  }
  if (is_open() && tallies_fit(board)) {
    open = std::min(open, decompose(board, best_known(), ranking, left()));
  }
  if (!priced) price(true);
  if (is_open() && !alone)
    meet_on_chain(board, best_known(), lattice_search_, ranking, *deadline_, *stats_);
  return open;
}

double DefaultSearch::decompose(const Board& board, std::span<const int> start, Ranking& ranking,
                                std::int64_t simulations) {
  if (deadline_->expired()) return kInfinity;
  return decomposition_.run(board, start, simulations, *options_, ranking, *deadline_, *stats_);
}

double DefaultSearch::widen(Board& board, std::size_t k, double bound) {
  reference_.assign(ranking_.labels(0).begin(), ranking_.labels(0).end());
  Ranking::check_room(board, reference_, k, *deadline_);
  const double score = ranking_.best();
  ranking_.reset(k, board.squares);
  ranking_.offer(reference_, score);
  if (deadline_->expired()) return bound;
  // Any k legal labelings show how far behind the best the k-th can be.
  offer_single_changes(board);
  if (ranking_.full()) ranking_.narrow(std::max(bound, ranking_.best()) - ranking_.score(k - 1));
  const double open = solve(board, ranking_, simulations_left());
  return open <= ranking_.cutoff() ? kBan : std::min(open, bound);
}

void DefaultSearch::offer_single_changes(const Board& board) {
  board.condition(reference_, rows_);
  const std::size_t wanted =
      ranking_.capacity() * (board.counts.empty() && board.automata.empty() ? 1 : 8);
  changes_.clear();
  double most = kInfinity;  // no greater loss is among the `wanted` least
  const auto keep_least = [&] {
    if (changes_.size() <= wanted) return;
    std::ranges::nth_element(changes_, changes_.begin() + wanted);
    most = changes_[wanted].first;
    changes_.resize(wanted);
  };
  for (int square = 0; square < board.squares; ++square) {
    double* row = &rows_[board.cell(square)];
    const auto add = [&](const double* weights) {
      for (int label = 0; label < board.labels; ++label) row[label] += weights[label];
    };
    if (square > 0) add(board.edges[square - 1]->row(reference_[square - 1]));
    if (square + 1 < board.squares) add(board.edges[square]->column(reference_[square + 1]));
    for (int label = 0; label < board.labels; ++label) {
      const double loss = row[reference_[square]] - row[label];
      if (loss >= most || label == reference_[square]) continue;
      changes_.emplace_back(loss, board.cell(square) + label);
    }
    if (changes_.size() / 4 > wanted) keep_least();
  }
  keep_least();
  // Few are tried before the ranking is full, so they are drawn from a heap and not sorted.
  std::ranges::make_heap(changes_, std::greater<>());
  for (; !changes_.empty(); changes_.pop_back()) {
    std::ranges::pop_heap(changes_, std::greater<>());
    const std::size_t cell = changes_.back().second;
    int& label = reference_[cell / board.stride];
    const int held = std::exchange(label, static_cast<int>(cell % board.stride));
    ranking_.offer(reference_, board.score(reference_));
    label = held;
    if (ranking_.full() || deadline_->spend(board.squares + board.scopes.size())) return;
  }
}

}  // namespace gugo
