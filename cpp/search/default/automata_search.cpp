#include "search/default/automata_search.hpp"

#include <cmath>

namespace gugo {
namespace {

// A rule costs a tagger a few nats where it binds. Past the last guess, few labels would be struck.
constexpr std::array kGuessedGaps{2.0, 6.0, 18.0, kInfinity};

}  // namespace

double AutomataSearch::run(Board& board, std::span<const int> reference, std::int64_t simulations,
                           const Options& options, Ranking& ranking, Deadline& deadline,
                           Stats& stats) {
  options_ = &options;
  ranking_ = &ranking;
  deadline_ = &deadline;
  stats_ = &stats;
  simulations_ = simulations;
  const bool alone = board.factors.empty();
  const bool whole = stretches_.split(board, StretchSearch::Cuts::kAroundRelations) == 1 && alone;
  apart_ = kInfinity;
  if (whole) open_ = lattice_.run(board, ranking, deadline, stats);
  // Relations whose states no beam could hold do not unroll either.
  const auto relates = [](const AutomatonTerm& term) { return term.clue->relations != nullptr; };
  if (whole && !ranking.empty() && std::ranges::any_of(board.automata, relates)) return open_;
  const std::span<const int> known = ranking.empty() ? reference : ranking.labels(0);
  labels_.assign(known.begin(), known.end());
  if (!whole) open_ = apart_ = solve_apart(board);
  const bool fitted = search_narrowed(whole);
  if (!is_open() || alone) return open_;

  const std::span<const int> best = ranking.empty() ? labels_ : ranking.labels(0);
  Labels start(best.begin(), best.end());
  if (!fitted) start_without_automata(board, start);
  if (is_open()) meet_on_chain(board, start, lattice_, ranking, deadline, stats);
  return open_;
}

double AutomataSearch::solve_apart(const Board& board) {
  const double excess = stretches_.solve(labels_, *deadline_, *stats_);
  ranking_->offer(labels_, board.score(labels_));
  if (std::abs(excess) == kInfinity) return excess;
  const bool independent = board.factors.empty() && !stretches_.is_crossed();
  if (independent && excess == 0 && ranking_->capacity() == 1) return kBan;
  return excess + stretches_.granted_score(labels_);
}

// Returns false if the automata did not fit in regions at the last try.
bool AutomataSearch::search_narrowed(bool whole) {
  const auto known_gap = [&] {
    return apart_ == kInfinity ? kInfinity : apart_ - ranking_->cutoff();
  };
  bool fitted = true;
  for (const double guess : kGuessedGaps) {
    if (!is_open()) break;
    const double known = known_gap();
    const double gap = apart_ == kInfinity ? kInfinity : std::min(known, guess);
    const Board& board =
        stretches_.narrow(labels_, std::max(0.0, ranking_->slack()), gap, *deadline_);
    const double outside = gap < known && stretches_.used_gap() ? apart_ - gap : kBan;
    fitted = tallies_fit(board);
    double inside = fitted ? decompose(board, *ranking_, 1) : kInfinity;
    if (inside > ranking_->cutoff() && board.factors.empty() && !whole) {
      inside = std::min(inside, lattice_.run(board, *ranking_, *deadline_, *stats_));
    }
    open_ = std::min(open_, std::max(inside, outside));
    // A board with more labels would be harder still, but a better labeling may leave fewer.
    const bool stuck =
        inside > ranking_->cutoff() && (!ranking_->empty() || !board.factors.empty());
    const bool nearer = stretches_.used_gap() && known_gap() < gap;
    if ((outside == kBan || stuck) && !nearer) break;
  }
  return fitted;
}

// Freezing a factor with bans needs a labeling that keeps them. This also gives a bound.
void AutomataSearch::start_without_automata(Board& board, Labels& start) {
  Ranking plain;
  plain.reset(1, board.squares, 0);
  const std::vector<AutomatonTerm> automata = std::exchange(board.automata, {});
  double bound = tallies_fit(board) ? decompose(board, plain, 2) : kInfinity;
  board.automata = automata;
  bound = std::max(bound, plain.best());
  for (const AutomatonTerm& term : automata) bound += term.top();
  open_ = std::min(open_, bound);
  if (plain.empty()) return;
  std::ranges::copy(plain.labels(0), start.begin());
  ranking_->offer(start, board.score(start));
}

// With one of `parts` equal shares of the time and the simulations that are left.
double AutomataSearch::decompose(const Board& board, Ranking& ranking, int parts) {
  const Deadline::Share share(*deadline_, parts);
  if (deadline_->expired()) return kInfinity;
  const bool scaled = simulations_ == SearchOptions::kScaled;
  const std::int64_t before = stats_->simulations;
  const double open = regions_.run(board, labels_, scaled ? simulations_ : simulations_ / parts,
                                   *options_, ranking, *deadline_, *stats_);
  if (!scaled) simulations_ -= stats_->simulations - before;
  return open;
}

}  // namespace gugo
