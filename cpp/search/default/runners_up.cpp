// The default search for more labelings than the best.
#include "search/default/default_search.hpp"

namespace gugo {

double DefaultSearch::widen(Board& board, std::size_t k, double bound) {
  reference_.assign(ranking_.labels(0).begin(), ranking_.labels(0).end());
  Ranking::check_room(board, reference_, k, *deadline_);
  const double score = ranking_.best();
  ranking_.reset(k, board.squares);
  ranking_.offer(reference_, score);
  if (deadline_->expired()) return bound;
  // Any k legal labelings show how far behind the best the k-th can be.
  offer_single_changes(board);
  if (!ranking_.full() && !board.stateful.empty()) offer_exchanges(board);
  if (ranking_.full()) ranking_.narrow(std::max(bound, ranking_.best()) - ranking_.score(k - 1));
  const double open = solve(board, ranking_, options_->search.simulations);
  return open <= ranking_.cutoff() ? kBan : std::min(open, bound);
}

void DefaultSearch::offer_single_changes(const Board& board) {
  board.condition(reference_, rows_);
  const std::size_t wanted = ranking_.capacity() * (board.stateful.empty() ? 1 : 8);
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

// Counts may ban every single change, but two squares that trade labels leave them as they are.
// `rows_` must hold what `offer_single_changes` left there.
void DefaultSearch::offer_exchanges(const Board& board) {
  constexpr int kMostSquares = 1000;  // Every pair is looked at.
  const int squares = std::min(board.squares, kMostSquares);
  const auto loss = [&](int square, int other) {
    const double* row = &rows_[board.cell(square)];
    return row[reference_[square]] - row[reference_[other]];
  };
  changes_.clear();
  for (int first = 0; first < squares; ++first) {
    for (int second = first + 1; second < squares; ++second) {
      const double both = loss(first, second) + loss(second, first);
      if (both == kInfinity || reference_[first] == reference_[second]) continue;
      changes_.emplace_back(both, first * squares + second);
    }
  }
  const std::size_t tried = std::min(changes_.size(), 8 * ranking_.capacity());
  std::ranges::partial_sort(changes_, changes_.begin() + tried);
  for (const auto& [both, pair] : std::span(changes_).first(tried)) {
    std::swap(reference_[pair / squares], reference_[pair % squares]);
    ranking_.offer(reference_, board.score(reference_));
    std::swap(reference_[pair / squares], reference_[pair % squares]);
    if (ranking_.full() || deadline_->spend(board.squares + board.scopes.size())) return;
  }
}

}  // namespace gugo
