#include "search/gugo/position.hpp"

#include <bit>
#include <cmath>
#include <numeric>

namespace gugo {

void Position::reset(const Board& board, const PaperOptions& options, Stats& stats) {
  board_ = &board;
  stats_ = &stats;
  directed_ = options.order != PaperOptions::Order::kJump;
  backward_ = options.order == PaperOptions::Order::kRightToLeft;
  neighbors_only_ = options.neighbors_only && !directed_;
  memoize_ = options.memoize;
  // On a grid of one row, the neighbours are the fragment before and the fragment after.
  const bool grid = options.neighborhood == PaperOptions::Neighborhood::kGrid;
  grid_width_ = grid ? static_cast<int>(std::ceil(std::sqrt(board.squares))) : board.squares;
  index_.build(board);
  labels_.assign(board.squares, kEmpty);
  reached_.assign(board.squares, 0);
  open_.resize(neighbors_only_ || directed_ ? 0 : board.squares);
  std::iota(open_.begin(), open_.end(), 0);
  history_.clear();
  cost_ = 20 + 4 * board.scopes.size() / board.squares;
  tallies_.clear();
  unfilled_.clear();
  for (const StatefulTerm& term : board.stateful) {
    const Count* count = term.clue->as_count();
    if (count == nullptr) {
      unfilled_.emplace_back(term, term.end - term.begin);
    } else {
      tallies_.emplace_back(CountTerm{count, term.begin, term.end}, 0);
    }
    cost_ += count != nullptr && count->runs ? term.end - term.begin : 2;
  }
  stateful_ = !board.stateful.empty();
  if (memoize_) list_contexts();
}

void Position::list_contexts() {
  const Board& board = *board_;
  const std::size_t most = 64 / std::bit_width(static_cast<unsigned>(board.labels));
  first_context_.assign(1, 0);
  contexts_.clear();
  for (int square = 0; square < board.squares; ++square) {
    const std::size_t first = contexts_.size();
    const auto add = [&](int other) {
      if (other < 0 || other == square || other == board.squares) return;
      if (contexts_.size() - first > most) return;
      if (std::find(contexts_.begin() + first, contexts_.end(), other) != contexts_.end()) return;
      contexts_.push_back(other);
    };
    add(square - 1);
    add(square + 1);
    for (const auto& touch : index_.at(square)) {
      std::ranges::for_each(board.scope(board.factors[touch.factor]), add);
    }
    if (contexts_.size() - first > most) contexts_.resize(first);
    first_context_.push_back(static_cast<int>(contexts_.size()));
  }
  memos_.assign(std::bit_ceil(std::clamp<std::size_t>(8 * board.unary.size(), 64, 1 << 14)),
                Memo{});
}

double Position::local_gain(int square, int label) {
  const Board& board = *board_;
  ++stats_->evaluations;
  double sum = board.row(square)[label];
  if (square > 0 && !is_empty(square - 1))
    sum += board.edges[square - 1]->at(labels_[square - 1], label);
  if (square + 1 < board.squares && !is_empty(square + 1)) {
    sum += board.edges[square]->at(label, labels_[square + 1]);
  }
  labels_[square] = label;
  for (const auto& touch : index_.at(square)) {
    const Factor& factor = board.factors[touch.factor];
    if (std::ranges::none_of(board.scope(factor), [&](int at) { return is_empty(at); })) {
      sum += board.value(factor, labels_.data());
    }
  }
  labels_[square] = kEmpty;
  return sum;
}

// The key is the whole context and not a hash of it, so a hit is never wrong.
double Position::memoized_gain(int square, int label) {
  const int first = first_context_[square];
  const int end = first_context_[square + 1];
  if (first == end) return local_gain(square, label);
  std::uint64_t context = 0;
  for (int k = first; k < end; ++k)
    context = context * (board_->labels + 1) + (labels_[contexts_[k]] + 1);
  const auto move = static_cast<std::uint32_t>(square * board_->labels + label);
  const std::uint64_t place = ((context * 0x9E3779B97F4A7C15ULL) >> 40) + move;
  Memo& memo = memos_[place & (memos_.size() - 1)];
  if (memo.move == move && memo.context == context) {
    ++stats_->cache_hits;
  } else {
    memo = {context, move, local_gain(square, label)};
  }
  return memo.gain;
}

// Empty squares could still join two runs, so runs are counted as if those were not there.
bool Position::adds_to(const CountTerm& count, int square, int label) const {
  if (square < count.begin || square >= count.end) return false;
  if (!count.clue->runs) return count.has(label);
  const auto counted_towards = [&](int step) {
    for (int at = square + step; at >= count.begin && at < count.end; at += step) {
      if (!is_empty(at)) return count.has(labels_[at]);
    }
    return false;
  };
  const bool counted = count.has(label);
  return counted_towards(-1) != counted && counted_towards(1) != counted;
}

double Position::gain(Move move) {
  const int at = square(move);
  const int piece = label(move);
  const double sum = memoize_ ? memoized_gain(at, piece) : local_gain(at, piece);
  return stateful_ ? with_states(sum, at, piece) : sum;
}

// Adds what the clues with a state make of the move.
double Position::with_states(double sum, int at, int piece) {
  for (const auto& [count, tally] : tallies_) {
    const Quota& quota = count.clue->quota;
    const bool adds = adds_to(count, at, piece);
    if (adds && tally >= quota.at_most) sum += quota.weight;
    if (filled() + 1 == board_->squares) sum += quota.shortfall(tally + (adds ? 1 : 0));
  }
  // Eq. 2 has any other clue's value once all its squares are filled.
  for (const auto& [term, empty] : unfilled_) {
    if (empty != 1 || at < term.begin || at >= term.end) continue;
    labels_[at] = piece;
    sum += term.value(labels_);
    labels_[at] = kEmpty;
  }
  return sum;
}

// `change` is 1 as the move is made, and -1 as it is unmade.
void Position::move_states(int square, int piece, int change) {
  for (auto& [count, tally] : tallies_) tally += adds_to(count, square, piece) ? change : 0;
  for (auto& [term, empty] : unfilled_)
    empty -= square >= term.begin && square < term.end ? change : 0;
}

void Position::open_neighbors(int square) {
  const int row = square / grid_width_;
  const int column = square % grid_width_;
  const int left = std::max(column - 1, 0);
  const int right = std::min(column + 1, grid_width_ - 1);
  reached_[square] = 1;
  for (int near = std::max(row - 1, 0); near <= row + 1; ++near) {
    const int last = std::min(near * grid_width_ + right, board_->squares - 1);
    for (int other = near * grid_width_ + left; other <= last; ++other) {
      if (reached_[other] != 0) continue;
      reached_[other] = 1;
      open_.push_back(other);
    }
  }
}

void Position::make(Move move, double gain) {
  const int at = square(move);
  const int slot = directed_ || anywhere() ? -1 : static_cast<int>(move / board_->labels);
  labels_[at] = label(move);
  if (stateful_) move_states(at, labels_[at], 1);
  if (slot >= 0) {
    open_[slot] = open_.back();
    open_.pop_back();
  }
  history_.push_back({at, slot, open_.size(), value() + gain});
  if (neighbors_only_) open_neighbors(at);
}

void Position::unmake() {
  const Played last = history_.back();
  history_.pop_back();
  for (; open_.size() > last.others; open_.pop_back()) reached_[open_.back()] = 0;
  if (last.slot >= 0) {
    open_.push_back(last.square);
    std::swap(open_[last.slot], open_.back());
  } else {
    reached_[last.square] = 0;
  }
  const int piece = std::exchange(labels_[last.square], kEmpty);
  if (stateful_) move_states(last.square, piece, -1);
}

}  // namespace gugo
