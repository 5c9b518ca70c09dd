#include "search/gugo/witness.hpp"

namespace gugo {

double Witness::reset(Board& board, const Options& options, Deadline& deadline) {
  board_ = &board;
  deadline_ = &deadline;
  played_.assign(board.squares, 0);
  far_bans_ = board.may_ban_off_chain();
  search_.begin(options, deadline, unreported_);
  const double bound = search_.any_legal(board);
  labels_.clear();
  if (!search_.ranking().empty()) {
    labels_.assign(search_.ranking().labels(0).begin(), search_.ranking().labels(0).end());
  }
  return bound;
}

bool Witness::try_play(int square, int label) {
  double* row = board_->row(square);
  if (row[label] == kBan) return false;
  unpinned_.assign(row, row + board_->labels);
  std::fill_n(row, board_->labels, kBan);
  row[label] = unpinned_[label];
  if (labels_[square] == label ||
      (far_bans_ ? repair(square, label) : repair_chain(square, label, labels_))) {
    played_[square] = 1;
    return true;
  }
  // Pins only accumulate, so a move that is refused once is refused for good.
  std::ranges::copy(unpinned_, row);
  row[label] = kBan;
  return false;
}

// Puts the move in `labels`, and keeps them legal on the chain. On failure they are unchanged.
bool Witness::repair_chain(int square, int label, LabelSequence& labels) {
  const Board& board = *board_;
  if ((square == 0 || board.edges[square - 1]->at(labels[square - 1], label) != kBan) &&
      (square + 1 == board.squares || board.edges[square]->at(label, labels[square + 1]) != kBan)) {
    labels[square] = label;
    return true;
  }
  // Ever wider stretches, up to the nearest played squares: nothing past those can help.
  for (int begin = square, end = square + 1, reach = 4;; reach *= 4) {
    const int width = end - begin;
    while (begin > std::max(0, square - reach) && played_[begin - 1] == 0) --begin;
    while (end < std::min(board.squares, square + reach) && played_[end] == 0) ++end;
    if (end - begin == width) return false;
    if (chain_.best_path(board, begin, end, *deadline_, labels) != Chain::Path::kNone) return true;
  }
}

bool Witness::repair(int square, int label) {
  trial_ = labels_;
  if (!repair_chain(square, label, trial_)) return false;
  deadline_->spend(board_->squares * (1 + board_->stateful.size()) + board_->scopes.size());
  if (board_->score(trial_) == kBan) {
    search_.any_legal(*board_);
    if (search_.ranking().empty()) return false;
    std::ranges::copy(search_.ranking().labels(0), trial_.begin());
  }
  std::swap(labels_, trial_);
  return true;
}

}  // namespace gugo
