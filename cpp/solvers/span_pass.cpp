#include "solvers/span_pass.hpp"

namespace gugo {

// A clue that may wait seldom binds, so the chain alone is nearly as good a bound, and quicker.
const SpanScores* SpanPass::load(const Board& board) {
  board_ = &board;
  clue_ = nullptr;
  for (const StatefulTerm& term : board.stateful) {
    if (term.may_wait() || term.end - term.begin < board.squares) continue;
    const auto* spans = dynamic_cast<const SpanScores*>(term.clue);
    if (spans != nullptr && (clue_ == nullptr || spans->cells() > clue_->cells())) clue_ = spans;
  }
  if (clue_ == nullptr) return nullptr;

  rank_.assign(board.labels, 0);
  ranks_ = 0;
  joins_.fill(board.labels, [&](const auto& add) {
    for (int first = 0, id = 0; first < board.labels; ++first) {
      if (clue_->type_of(first) < 0) continue;
      const std::span<const int> own = clue_->labels_of(clue_->type_of(first));
      ranks_ = std::max(ranks_, own.size());
      for (int rank = 0; const int second : own) {
        rank_[second] = rank++;
        if (clue_->joins(first, second)) add(first, {second, id++});
      }
    }
  });
  return clue_;
}

double SpanPass::run(const MovesInto& moves_into, AlignedScores& after, Deadline& deadline) {
  const Board& board = *board_;
  const int last = board.squares - 1;
  after.assign(board.unary.size(), 0.0);
  after_ = after.data();
  ended_.assign(board.unary.size(), 0.0);
  opened_.assign(board.stride, kBan);
  joined_.assign(board.squares * joins_.all().size(), kBan);
  rest_.resize(clue_->cells() * ranks_);
  for (int square = last; square >= 0; --square) {
    if (square < last) find_ends(square, moves_into(square + 1));
    const double* unary = board.row(square);
    for (int label = 0; label < board.labels; ++label) {
      const bool banned = clue_->only() && clue_->type_of(label) >= 0;
      opened_[label] = banned ? kBan : unary[label] + after_[board.cell(square) + label];
    }
    std::size_t work = board.cell(board.labels);
    for (const SpanScores::Fan& fan : clue_->fans_at(square)) {
      find_rests(square, fan);
      for (const int label : clue_->labels_of(fan.type)) {
        opened_[label] = unary[label] + rest_[place(fan.first, label)];
      }
      work += fan.widths * ranks_ * ranks_;
    }
    if (deadline.spend(work)) return kInfinity;
  }
  const double* opening = moves_into(0);
  double best = kBan;
  for (int label = 0; label < board.labels; ++label) {
    best = std::max(best, opening[label] + opened_[label]);
  }
  return best;
}

// Fills the square's rows of `ended_`, `joined_` and `after_`.
void SpanPass::find_ends(int square, const double* moves) {
  const Board& board = *board_;
  const double* unary = board.row(square + 1);
  for (int label = 0; label < board.labels; ++label, moves += board.stride) {
    double ended = kBan;
    double unlisted = kBan;
    int next = 0;
    for (const Join& join : joins_[label]) {
      for (; next < join.second; ++next) ended = std::max(ended, moves[next] + opened_[next]);
      const double joined = joined_[place(square, join)] = moves[next] + unary[next];
      unlisted = std::max(unlisted, joined + after_[board.cell(square + 1) + next++]);
    }
    for (; next < board.labels; ++next) ended = std::max(ended, moves[next] + opened_[next]);
    ended_[board.cell(square) + label] = ended;
    if (clue_->only() && clue_->type_of(label) >= 0) continue;
    after_[board.cell(square) + label] = std::max(ended, unlisted);
  }
}

void SpanPass::find_rests(int square, const SpanScores::Fan& fan) {
  const Board& board = *board_;
  for (int width = fan.widths; width > 0; --width) {
    const int cell = fan.first + width - 1;
    const int at = square + width - 1;
    const bool leaves = !clue_->only() && at + 1 < board.squares;
    for (const int label : clue_->labels_of(fan.type)) {
      double best = clue_->score(cell) + ended_[board.cell(at) + label];
      for (const Join& join : joins_[label]) {
        const double unlisted = leaves ? after_[board.cell(at + 1) + join.second] : kBan;
        const double onward = width < fan.widths ? rest_[place(cell + 1, join.second)] : unlisted;
        best = std::max(best, joined_[place(at, join)] + onward);
      }
      rest_[place(cell, label)] = best;
    }
  }
}

}  // namespace gugo
