#include "inference/relation_outlook.hpp"

#include <cmath>

#include "inference/ahead.hpp"
#include "inference/pruned_lattice.hpp"
#include "kernels/max_plus.hpp"

namespace gugo {
namespace {

// An opening is likely with this share of what lies ahead.
constexpr double kLikelyShare = 0.002;
constexpr int kMostLikely = 16;
// Added to each hope, it outweighs the rounding of floats.
constexpr float kRoundingOfHopes = 1e-5F;

}  // namespace

bool RelationOutlook::run(const Board& board, const RelationMoves& moves) {
  moves_ = &moves;
  stride_ = board.stride;
  width_ = moves.width();
  depth_ = moves.depth();
  ahead_.resize(board.unary.size());
  by_column_.assign(static_cast<std::size_t>(board.squares) * width_, 0.0);
  inverses_.resize(static_cast<std::size_t>(board.squares + 1) * (stride_ + kLanes));
  inverses_[moves.start()] = 1;
  beta_.assign(stride_, 1.0);
  hopes_.resize(board.unary.size() * depth_);
  losses_.resize(static_cast<std::size_t>(kMostLikely) * depth_);
  std::fill(hopes_.end() - stride_ * depth_, hopes_.end(), 1.0F);
  log_scale_ = (board.squares - 1) * moves.shift();
  return vectorized([&] {
    for (int square = board.squares - 1; square >= 0; --square) {
      if (!sum_chain(board, square)) return false;
      if (square + 1 < board.squares) find_hopes(square, board.labels);
    }
    return true;
  });
}

// Fills the square's rows from `beta_`, and then moves that to the square before.
bool RelationOutlook::sum_chain(const Board& board, int square) {
  double* const beta = beta_.data();
  double* const ahead = &ahead_[square * stride_];
  double* const inverse = &inverses_[(square + 1) * (stride_ + kLanes)];
  const auto [top, sum] = fill_ahead(board.row(square), beta, stride_, ahead);
  if (!(sum > kLeastTrustedShare)) return false;
  log_scale_ += top + std::log(sum);
  for (int lane = 0; lane < stride_; lane += kLanes) {
    store(inverse + lane, splat(1) / load(beta + lane));
  }
  const std::span<const int> columns = moves_->columns();
  double* const by_column = &by_column_[square * width_];
  std::ranges::transform(columns, by_column, [&](int label) { return ahead[label]; });
  if (square == 0) return true;
  SumProduct<double>::multiply(
      by_column, static_cast<int>(columns.size()), moves_->openings_into(0), stride_,
      [&](int lane, Lanes reach) { store(beta + lane, reach + splat(kAddedToBeta)); });
  for (const RelationMoves::Step& step : moves_->steps_within()) {
    beta[step.from] += step.weight * ahead[step.label];
  }
  return true;
}

void RelationOutlook::find_hopes(int square, int labels) {
  constexpr int kFloats = kLanesOf<float>;
  const RelationMoves& moves = *moves_;
  const int depth = depth_;
  const FloatLanes one = broadcast(1.0F);
  const double* const by_column = ahead_by_column(square + 1);
  const double* const next = ahead(square + 1);
  const double* const inverse = inverses(square);
  int likely[kMostLikely];
  int count = 0;
  for (int column = 0; column < width_ && count < kMostLikely; ++column) {
    if (by_column[column] < kLikelyShare) continue;
    const float* const later = hopes(square + 1, moves.columns()[column]);
    for (int k = 0; k < depth; k += kFloats) {
      store(&losses_[count * depth + k],
            one - load(moves.costs_by_bit(column) + k) * load(later + k));
    }
    likely[count++] = column;
  }
  for (int label = 0; label < labels; ++label) {
    float* const out = &hopes_[(static_cast<std::size_t>(square) * stride_ + label) * depth];
    const int own = moves.bit_of(label);
    float own_hope = 1 + kRoundingOfHopes;
    for (int k = 0; k < depth; k += kFloats) store(out + k, broadcast(own_hope));
    for (int rank = 0; rank < count; ++rank) {
      const int column = likely[rank];
      const auto chance = static_cast<float>(moves.openings_into(column)[label] *
                                             by_column[column] * inverse[label]);
      const float* const loss = &losses_[rank * depth];
      for (int k = 0; k < depth; k += kFloats)
        store(out + k, load(out + k) - broadcast(chance) * load(loss + k));
      own_hope -= chance * (1 - hopes(square + 1, moves.columns()[column])[own]);
    }
    for (const RelationMoves::Step& step : moves.steps(label)) {
      const auto chance = static_cast<float>(step.weight * next[step.label] * inverse[label]);
      const float* const later = hopes(square + 1, step.label);
      for (int k = 0; k < depth; k += kFloats)
        store(out + k, load(out + k) - broadcast(chance) * (one - load(later + k)));
      own_hope -= chance * (1 - later[own]);
    }
    // The chain has what the label's own type costs the next span.
    out[own] = own_hope;
    const FloatLanes most = broadcast(own_hope);
    for (int k = 0; k < depth; k += kFloats) {
      store(out + k, if_greater(load(out + k), most, most, load(out + k)));
    }
  }
}

}  // namespace gugo
