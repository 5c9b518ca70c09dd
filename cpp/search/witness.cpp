#include "search/witness.hpp"

namespace gugo {

double Witness::reset(Board& board, const Options& options, Watch& watch) {
  board_ = &board;
  watch_ = &watch;
  played_.assign(board.squares, 0);
  search_.begin(options, watch, unreported_);
  const double bound = search_.any_legal(board);
  labels_.clear();
  if (!search_.ranking().empty()) {
    labels_.assign(search_.ranking().labels(0).begin(), search_.ranking().labels(0).end());
  }
  return bound;
}

bool Witness::try_play(int square, int label) {
  double* row = board_->row(square);
  unpinned_.assign(row, row + board_->labels);
  std::fill_n(row, board_->labels, kBan);
  row[label] = unpinned_[label];
  if (labels_[square] != label) {
    trial_ = labels_;
    trial_[square] = label;
    if (!repair(square)) {
      std::ranges::copy(unpinned_, row);
      return false;
    }
    std::swap(labels_, trial_);
  }
  played_[square] = 1;
  return true;
}

// Makes `trial_` legal, by the cheapest means that works.
bool Witness::repair(int square) {
  const auto is_legal = [&] {
    watch_->spend(board_->squares * (1 + board_->counts.size()) + board_->scopes.size());
    return board_->score(trial_) != kBan;
  };
  if (is_legal()) return true;
  // On the chain, nothing past the nearest played squares can help.
  int begin = square;
  int end = square + 1;
  while (begin > 0 && played_[begin - 1] == 0) --begin;
  while (end < board_->squares && played_[end] == 0) ++end;
  if (chain_.best_path(*board_, begin, end, *watch_, trial_) == Chain::Path::kNone) return false;
  if (is_legal()) return true;
  search_.any_legal(*board_);
  if (search_.ranking().empty()) return false;
  std::ranges::copy(search_.ranking().labels(0), trial_.begin());
  return true;
}

}  // namespace gugo
