// What lies ahead of each label on a chain under one SpanRelations.
//
// The chain's own backward pass gives q(b | a) = edge(a, b) ahead[t][b] / beta[t - 1][a], where
// beta[t - 1][a] is the sum of that numerator over b, and ahead[t] is exp(unary[t]) beta[t], scaled
// to a sum of 1.
//
// The relations only cost, so what they leave of the mass after label a is at most what any one
// recalled type r leaves of it. That is at most
//
//   hope[t - 1][a][r] = 1 - the sum over b of q(b | a) (1 - cost(r, a, b) hope[t][b][r]),
//
// whichever b the sum takes in. It takes a's steps and the likely openings. The type of a is always
// among those recalled, so no hope after a need be greater than that type's.
#pragma once

#include "board/board.hpp"
#include "inference/relation_moves.hpp"

namespace gugo {

// A workspace. Square -1 has the start.
class RelationOutlook {
 public:
  // Returns false if the sums are out of range. It holds on to `moves`.
  bool run(const Board& board, const RelationMoves& moves);

  // Of the chain's whole mass.
  double log_scale() const { return log_scale_; }
  const double* ahead(int square) const { return &ahead_[square * stride_]; }
  const double* ahead_by_column(int square) const { return &by_column_[square * width_]; }
  // By label: 1 / beta.
  const double* inverses(int square) const { return &inverses_[(square + 1) * (stride_ + kLanes)]; }
  // By the bit of a recalled type. The one after the last is for none.
  const float* hopes(int square, int label) const {
    return &hopes_[(static_cast<std::size_t>(square) * stride_ + label) * depth_];
  }

 private:
  bool sum_chain(const Board& board, int square);
  void find_hopes(int square, int labels);

  const RelationMoves* moves_ = nullptr;
  int stride_ = 0, width_ = 0, depth_ = 0;  // of a row by label, by column and by bit
  double log_scale_ = 0;
  AlignedScores ahead_, by_column_, inverses_, beta_;
  AlignedVector<float> hopes_, losses_;
};

}  // namespace gugo
