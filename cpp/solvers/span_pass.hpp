// The lattice's backward pass where span scores lie on the whole board: a semi-Markov Viterbi
// (Sarawagi and Cohen 2004). Bounding the chain and the spans apart would lose more with every
// square. This bound is exact for the two together, so a search only has to mend the other clues.
//
// With move(a, b) the priced edge into square i + 1, the best that can follow label a on square i
// is
//
//   ended(i, a)      = max over b that do not join a of move(a, b) + opened(i + 1, b),
//   rest(i, cell, a) = max(score(cell) + ended(i, a),
//                          max over b that join a of move(a, b) + unary(i + 1, b)
//                                                    + rest(i + 1, next cell, b)),
//   opened(i, b)     = unary(i, b) + rest(i, the first cell of b's type at i, b).
//
// That takes labels^2 additions a square, and a few for each cell.
#pragma once

#include <functional>
#include <vector>

#include "board/board.hpp"
#include "clues/span_scores.hpp"
#include "support/deadline.hpp"

namespace gugo {

class SpanPass {
 public:
  // As Lattice::moves_into.
  using MovesInto = std::function<const double*(int square)>;

  // Picks the board's clue to take, and returns it, or null if there is none.
  const SpanScores* load(const Board& board);
  // Fills `after`, which is laid out as Board::unary, so that after + credit = rest. Returns the
  // best score of the chain and the spans, or +inf if time ran out.
  double run(const MovesInto& moves_into, AlignedScores& after, Deadline& deadline);

  // The clue's step, plus the change in its credit. After -inf the state means nothing.
  double advance(Word* state, int square, int label) const {
    const double before = credit(*state, square - 1);
    const double gain = clue_->step(state, square, label);
    if (gain == kBan || before == kBan) return kBan;
    const double ahead = credit(*state, square);
    if (square + 1 == board_->squares) *state = 0;
    return gain + (ahead - before);
  }

 private:
  // A label that continues the span of another.
  struct Join {
    int second;
    int id;
  };

  double credit(Word state, int square) const {
    const int cell = SpanScores::cell_of(state);
    if (cell == 0) return 0;
    const int label = SpanScores::label_of(state);
    return rest_[place(cell, label)] - after_[board_->cell(square) + label];
  }
  std::size_t place(int cell, int label) const { return cell * ranks_ + rank_[label]; }
  std::size_t place(int square, const Join& join) const {
    return square * joins_.all().size() + join.id;
  }
  void find_ends(int square, const double* moves);
  void find_rests(int square, const SpanScores::Fan& fan);

  const Board* board_ = nullptr;
  const SpanScores* clue_ = nullptr;
  Lists<Join> joins_;      // by the label that they continue
  std::vector<int> rank_;  // each label's place among those of its type
  std::size_t ranks_ = 0;
  double* after_ = nullptr;     // rest(i, cell 0, a), or 0 where only listed spans are allowed
  AlignedScores ended_;         // as Board::unary
  AlignedScores opened_;        // of the last square done
  std::vector<double> joined_;  // (squares, joins): move + unary, into the next square
  std::vector<double> rest_;    // (cells, ranks)
};

}  // namespace gugo
