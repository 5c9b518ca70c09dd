// The pull of a large table or a pattern: for each label of one square, the most that the
// clue can lose when that square goes back to the reference, whatever labels are left on its
// others.
#include "regions/settling.hpp"

namespace gugo {
namespace {

// A table's pull is exact up to this many combinations of the other squares' labels.
constexpr std::size_t kExactCombinations = 64;

}  // namespace

void Domains::add_table_pull(const Factor& factor, int axis, double* out) {
  const Board& board = *board_;
  const std::span<const int> scope = board.scope(factor);
  const int count = board.labels;
  const int own = reference_[scope[axis]];
  std::size_t combinations = 1;
  for (int k = 0; k < factor.arity; ++k) combinations *= k == axis ? 1 : sizes_[scope[k]];
  if (combinations > kExactCombinations) {
    const Table& table = factor.clue->table;
    if (!table.pulls.empty()) {
      const double* pulls = &table.pulls[(axis * count + own) * count];
      for (int label = 0; label < count; ++label) out[label] += pulls[label];
      return;
    }
    const double lost = gain_from_lifting(table.low[axis * count + own]);
    for (int label = 0; label < count; ++label)
      out[label] += table.high[axis * count + label] + lost;
    return;
  }
  cells_.assign(1, 0);
  std::size_t step = 1;
  std::size_t own_step = 0;
  for (int k = factor.arity - 1; k >= 0; --k, step *= count) {
    if (k == axis) {
      own_step = step;
      continue;
    }
    wider_.clear();
    for (int label = 0; label < count; ++label) {
      if (rows_[board.cell(scope[k]) + label] == kBan) continue;
      for (const std::size_t cell : cells_) wider_.push_back(cell + label * step);
    }
    std::swap(cells_, wider_);
  }
  const double* with_own = factor.table + own * own_step;
  for (int label = 0; label < count; ++label) {
    if (out[label] == kBan || label == own) continue;
    const double* with_label = factor.table + label * own_step;
    double pull = kBan;
    for (const std::size_t cell : cells_) {
      pull = std::max(pull, with_label[cell] + gain_from_lifting(with_own[cell]));
    }
    out[label] += pull;
  }
  deadline_->spend(combinations * count);
}

void Domains::add_pattern_pull(const Factor& factor, int axis, double* out) const {
  const std::span<const int> scope = board_->scope(factor);
  const LabelSet& set = factor.clue->sets[axis];
  const bool matched = set.contains(reference_[scope[axis]]);
  if (matched == (factor.weight > 0)) return;
  deadline_->spend(factor.arity);
  if (!can_match(*board_, factor)) return;
  const double pull = gain_from_lifting(-std::abs(factor.weight));
  for (int label = 0; label < board_->labels; ++label) {
    if (set.contains(label) != matched) out[label] += pull;
  }
}

}  // namespace gugo
