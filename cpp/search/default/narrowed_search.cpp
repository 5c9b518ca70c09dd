// The default search's solvers for a board with rules: clues with a state that are not all counts.
#include <cmath>

#include "search/default/default_search.hpp"

namespace gugo {

// Solves each stretch on its own lattice, and grants the clues between stretches their best values.
double DefaultSearch::by_stretches(Task& task) {
  apart_.assign(best_known(task).begin(), best_known(task).end());
  const double excess = stretches_.solve(apart_, *deadline_, *stats_);
  task.ranking.offer(apart_, task.board.score(apart_));
  if (std::abs(excess) == kInfinity) return task.apart = excess;
  const bool independent = !task.linked && !stretches_.is_crossed();
  if (independent && excess == 0 && task.ranking.capacity() == 1) return kBan;
  return task.apart = excess + stretches_.granted_score(apart_);
}

// Searches regions over the labels that the stretches' lattices leave; without factors, one lattice
// too. Beside a ban or a crossing clue, labels are struck by how far the best labeling may be
// behind the bound. That gap is guessed, and widened until the labeling found lies within it.
double DefaultSearch::by_narrowing(Task& task) {
  // A rule costs a tagger a few nats where it binds. Past the last, few labels would be struck.
  constexpr std::array kGuessedGaps{2.0, 6.0, 18.0, kInfinity};
  Ranking& ranking = task.ranking;
  if (task.whole) apart_.assign(best_known(task).begin(), best_known(task).end());
  const auto known_gap = [&] {
    return task.apart == kInfinity ? kInfinity : task.apart - ranking.cutoff();
  };
  for (const double guess : kGuessedGaps) {
    if (!is_open(task)) break;
    const double known = known_gap();
    const double gap = task.apart == kInfinity ? kInfinity : std::min(known, guess);
    const Board& board = stretches_.narrow(apart_, std::max(0.0, ranking.slack()), gap, *deadline_);
    const double outside = gap < known && stretches_.used_gap() ? task.apart - gap : kBan;
    task.unrolled = tallies_fit(board);
    double inside = kInfinity;
    if (task.unrolled && !deadline_->expired()) {
      inside = decomposition_.run(board, apart_, simulations_until(task.last_simulation), *options_,
                                  ranking, *deadline_, *stats_);
    }
    if (inside > ranking.cutoff() && !task.linked && !task.whole) {
      inside = std::min(inside, lattice_search_.run(board, ranking, *deadline_, *stats_));
    }
    task.open = std::min(task.open, std::max(inside, outside));
    // A board with more labels would be harder still, but a better labeling may leave fewer.
    const bool stuck = inside > ranking.cutoff() && (!ranking.empty() || task.linked);
    const bool nearer = stretches_.used_gap() && known_gap() < gap;
    if ((outside == kBan || stuck) && !nearer) break;
  }
  return task.open;
}

double DefaultSearch::by_freezing(Task& task) {
  if (!task.ruled || !task.ranking.empty()) {
    apart_.assign(best_known(task).begin(), best_known(task).end());
  }
  if (!task.unrolled) task.open = std::min(task.open, start_without_states(task));
  if (is_open(task)) {
    meet_on_chain(task.board, apart_, lattice_search_, task.ranking, *deadline_, *stats_);
  }
  return task.open;
}

// Freezing a factor with bans needs a labeling that keeps them, so this looks for one without the
// clues that did not unroll. With those granted their best values, that also gives a bound.
double DefaultSearch::start_without_states(Task& task) {
  Board& board = task.board;
  const std::vector<StatefulTerm> all = board.stateful;
  double granted = 0;
  std::erase_if(board.stateful, [&](const StatefulTerm& term) {
    const bool unrolls = term.clue->as_count() == nullptr;
    granted += unrolls ? term.top() : 0;
    return unrolls;
  });
  Ranking plain;
  plain.reset(1, board.squares, 0);
  double open = kInfinity;
  if (const Deadline::Share share(*deadline_, 2); tallies_fit(board) && !deadline_->expired()) {
    open = decomposition_.run(board, apart_, simulations_until(task.last_simulation, 2), *options_,
                              plain, *deadline_, *stats_);
  }
  board.stateful = all;
  if (!plain.empty()) {
    std::ranges::copy(plain.labels(0), apart_.begin());
    task.ranking.offer(apart_, board.score(apart_));
  }
  return granted == kBan ? kBan : std::max(open, plain.best()) + granted;
}

}  // namespace gugo
