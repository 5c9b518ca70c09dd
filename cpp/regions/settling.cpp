#include "regions/settling.hpp"

#include "kernels/max_plus.hpp"

namespace gugo {
namespace {

// Rounds stop once one strikes little; this only ends a slow trickle along a chain of links.
constexpr int kMaxRounds = 12;
// Makes a detour that only ties count as one that loses.
constexpr double kTiny = 1e-300;

}  // namespace

void Domains::reset(const Board& board) {
  rows_.resize(board.unary.size());
  sizes_.resize(board.squares);
  vectorized([&] {
    for (int at = 0; at < board.squares; ++at) {
      double* row = &rows_[board.cell(at)];
      for (int lane = 0; lane < board.stride; lane += kLanes)
        store(row + lane, load(board.row(at) + lane));
      sizes_[at] = row_size(row, board.stride);
    }
  });
}

bool Domains::can_match(const Board& board, const Factor& pattern) const {
  for (int k = 0; k < pattern.arity; ++k) {
    if (size_among(board, board.scope(pattern)[k], pattern.clue->sets[k]) == 0) return false;
  }
  return true;
}

void Domains::begin(const Board& board, const ClueIndex& index, const LabelSequence& reference,
                    Deadline& deadline) {
  board_ = &board;
  index_ = &index;
  reference_ = reference.data();
  deadline_ = &deadline;
  reach_ = 1;
  scratch_.resize(board.stride);
  if (!board.stateful.empty()) index_stateful();
}

void Domains::find_gains(const Board& board, const ClueIndex& index, const LabelSequence& reference,
                         Deadline& deadline, AlignedScores& out) {
  begin(board, index, reference, deadline);
  out.resize(rows_.size());
  vectorized([&] {
    for (int at = 0; at < board.squares; ++at) gains(at, &out[board.cell(at)]);
  });
}

void Domains::settle(const Board& board, const ClueIndex& index, const LabelSequence& reference,
                     double slack, AlignedScores& spare, Deadline& deadline) {
  begin(board, index, reference, deadline);
  slack_ = slack;
  gains_.resize(rows_.size() + 2 * board.cell(1));
  spare.resize(rows_.size());
  forward_ = spare.data();
  const auto strike = [this](int begin, int end) {
    return vectorized([&] { return strike_between(begin, end); });
  };
  if (std::ranges::any_of(board.factors,
                          [](const Factor& f) { return f.arity > 2 && is_near(f); })) {
    for (const Factor& factor : board.factors) {
      if (is_near(factor)) reach_ = std::max(reach_, factor.clue->offsets.back());
    }
    strike(0, board.squares);
    reach_ = 1;
  }
  for (int round = 0; round < kMaxRounds && !deadline.expired(); ++round) {
    std::size_t before = 0;
    std::size_t struck = 0;
    for (int begin = 0, end = 0; begin < board.squares; begin = end + 1) {
      for (end = begin; end < board.squares && sizes_[end] > 1; ++end) before += sizes_[end] - 1;
      if (end > begin) struck += strike(begin, end);
    }
    // Only pulls change between rounds, and a round that strikes little leaves them much the same.
    if (board.factors.empty() || 32 * struck <= before || struck == before) return;
  }
}

bool Domains::is_near(const Factor& factor) {
  return factor.clue->kind == Clue::Kind::kTransition && factor.clue->offsets.back() <= kFarthest;
}

// Sets the row's entry for the reference to the best gain of a cluster that is still within reach.
// `beside` is the row of the neighbour that the pass came from, and `weights` leads from there to
// the reference here.
void Domains::carry(int square, int neighbour, const double* weights, double* beside, double* row) {
  const int own = reference_[neighbour];
  const double held = std::exchange(beside[own], kBan);
  const int best = arg_max_sum(beside, weights, board_->stride);
  recent_[square % (reach_ - 1)] = beside[best] + (weights[best] - weights[own]);
  beside[own] = held;
  row[reference_[square]] = std::max(0.0, std::ranges::max(recent_));
}

void Domains::index_stateful() {
  stateful_.fill(board_->squares, [&](const auto& add) {
    for (const StatefulTerm& term : board_->stateful) {
      for (int at = term.begin; at < term.end; ++at) add(at, term.clue);
    }
  });
}

// The squares from `begin` to `end` are open, and their outer neighbours are settled.
int Domains::strike_between(int begin, int end) {
  const Board& board = *board_;
  const int stride = board.stride;
  const int count = board.labels;
  const int* const reference = reference_;
  const auto own_edge = [&](int edge) {
    return splat(board.edges[edge]->at(reference[edge], reference[edge + 1]));
  };
  // On the reference a detour has not begun, or is over, so the gain there is 0.
  const auto zero_on_reference = [&](int square, int lane, Lanes gain) {
    const Lanes away = Lanes{0, 1, 2, 3} + splat(lane - reference[square]);
    return if_greater(away * away, splat(0), gain, splat(0));
  };

  // Gains with pulls in them are stacked for the way back. The others are cheaper to redo than to
  // fetch, and take turns in two rows.
  double* stacked = &gains_[board.cell(2)];
  const auto is_pulled = [&](int at) { return !board.stateful.empty() || !index_->at(at).empty(); };

  recent_.fill(0);
  for (int at = begin; at < end; ++at) {
    double* gain = is_pulled(at) ? std::exchange(stacked, stacked + stride) : gains_.data();
    double* out = &forward_[board.cell(at - begin)];
    gains(at, gain);
    const Lanes own = at > 0 ? own_edge(at - 1) : splat(0);
    const auto finish = [&](int lane, Lanes best) {
      store(out + lane, zero_on_reference(at, lane, best + (load(gain + lane) - own)));
    };
    if (at > begin) {
      max_plus(out - stride, count, board.edges[at - 1]->row(), stride, finish);
      if (reach_ > 1)
        carry(at, at - 1, board.edges[at - 1]->column(reference[at]), out - stride, out);
    } else {
      const double* entry = at > 0 ? board.edges[at - 1]->row(reference[at - 1]) : nullptr;
      for (int lane = 0; lane < stride; lane += kLanes) {
        finish(lane, entry != nullptr ? load(entry + lane) : splat(0));
      }
    }
    if (deadline_->spend(board.cell(count))) return 0;
  }

  recent_.fill(0);
  int struck = 0;
  double* ahead = nullptr;
  for (int at = end - 1; at >= begin; --at) {
    // This becomes the best gain from this square on.
    double* gain = is_pulled(at) ? stacked -= stride : &gains_[board.cell(at % 2)];
    if (!is_pulled(at)) own_gains(at, gain);
    double* row = &rows_[board.cell(at)];
    const double* before = &forward_[board.cell(at - begin)];
    prefetch_below(row);
    prefetch_below(before);
    const Lanes own = at + 1 < board.squares ? own_edge(at) : splat(0);
    Lanes kept = splat(0);
    const auto finish = [&](int lane, Lanes best) {
      const Lanes after = best - own;
      const Lanes margin = load(before + lane) + after + splat(slack_);
      const Lanes test = zero_on_reference(at, lane, margin - splat(kTiny));
      const Lanes left = if_greater(splat(0), test, splat(kBan), load(row + lane));
      store(row + lane, left);
      store(gain + lane, zero_on_reference(at, lane, after + load(gain + lane)));
      kept = kept + if_greater(left, splat(kBan), splat(1), splat(0));
    };
    if (at + 1 < end) {
      max_plus(ahead, count, board.edges[at]->column(), stride, finish);
      if (reach_ > 1) carry(at, at + 1, board.edges[at]->row(reference[at]), ahead, gain);
    } else {
      const bool last = at + 1 == board.squares;
      const double* exit = last ? nullptr : board.edges[at]->column(reference[at + 1]);
      for (int lane = 0; lane < stride; lane += kLanes) {
        finish(lane, exit != nullptr ? load(exit + lane) : splat(0));
      }
    }
    const int size = static_cast<int>(total(kept));
    struck += sizes_[at] - size;
    sizes_[at] = size;
    ahead = gain;
    if (deadline_->spend(board.cell(count))) break;
  }
  return struck;
}

// What each label gains over the reference's on one square, pulls and edges aside.
inline void Domains::own_gains(int square, double* out) const {
  const double* row = &rows_[board_->cell(square)];
  const Lanes own = splat(row[reference_[square]]);
  for (int lane = 0; lane < board_->stride; lane += kLanes)
    store(out + lane, load(row + lane) - own);
}

// The same with every pull granted.
inline void Domains::gains(int square, double* out) {
  own_gains(square, out);
  for (const auto& touch : index_->at(square)) {
    // On a long board, a factor and its far square are rarely in the cache.
    const ClueIndex::Touch& coming = index_->after(touch);
    prefetch(&board_->factors[coming.factor]);
    prefetch(&board_->factors[coming.factor].arity);
    prefetch(&rows_[board_->cell(coming.next)]);
    prefetch(&rows_[board_->cell(coming.next + 1) - 1]);
    add_pull(square, touch, out);
  }
  if (board_->stateful.empty()) return;
  for (const StatefulClue* clue : stateful_[square]) {
    clue->add_pull(reference_[square], std::span(out, board_->labels));
  }
}

void Domains::add_pull(int square, const ClueIndex::Touch& touch, double* out) {
  const Board& board = *board_;
  const Factor& factor = board.factors[touch.factor];
  const int axis = touch.axis;
  if (reach_ > 1 && is_near(factor)) return add_cluster_pull(factor, axis, out);
  const PairTable& pair = factor.clue->table.pair;
  if (factor.table == nullptr) return add_pattern_pull(factor, axis, out);
  if (pair.empty()) return add_table_pull(factor, axis, out);
  const int own = reference_[square];
  const double* with_own = axis == 0 ? pair.row(own) : pair.column(own);
  const double* other = &rows_[board.cell(touch.next)];
  for (int lane = 0; lane < board.stride; lane += kLanes) {
    const Lanes lost = splat(0) - greater(load(with_own + lane), splat(-kGainFromLiftedBan));
    store(&scratch_[lane], if_greater(load(other + lane), splat(kBan), lost, splat(kBan)));
  }
  max_plus(scratch_.data(), board.labels, axis == 0 ? pair.column() : pair.row(), board.stride,
           [&](int lane, Lanes best) {
             const Lanes pull =
                 if_greater(best, splat(kGainFromLiftedBan / 2), best, best * splat(factor.weight));
             store(out + lane, load(out + lane) + pull);
           });
  deadline_->spend(board.cell(board.labels));
}

// If this square alone leaves the reference, the gain is known. If more do, it is at most the
// least of their highs, so each of them answers for half of its own.
void Domains::add_cluster_pull(const Factor& factor, int axis, double* out) const {
  const std::span<const int> scope = board_->scope(factor);
  const int count = board_->labels;
  std::size_t cell = 0;
  std::size_t step = 0;
  for (int k = 0; k < factor.arity; ++k) {
    cell = cell * count + (k == axis ? 0 : reference_[scope[k]]);
    step = k == axis ? 1 : step * count;
  }
  const double* alone = factor.table + cell;
  const double* high = &factor.clue->table.high[axis * count];
  const double lost = gain_from_lifting(alone[reference_[scope[axis]] * step]);
  for (int label = 0; label < count; ++label) {
    out[label] += std::max({0.0, alone[label * step] + lost, (high[label] + lost) / 2});
  }
}

}  // namespace gugo
