// A factor as a clue with a state, whose window runs from its first square to its last.
#pragma once

#include "board/board.hpp"

namespace gugo {

class FactorState final : public StatefulClue {
 public:
  // The factor's squares must rise. It holds on to both.
  FactorState(const Board& board, const Factor& factor)
      : factor_(factor), scope_(board.scope(factor)) {}

  StatefulTerm term() const { return {this, scope_.front(), scope_.back() + 1}; }

  // A state is the table's cell so far, or for a pattern whether it has failed to match.
  double step(Word* state, int square, int label) const override {
    const auto axis = std::ranges::find(scope_, scope_.front() + square) - scope_.begin();
    if (axis == factor_.arity) return 0;
    if (factor_.table != nullptr) {
      *state = *state * factor_.clue->labels + label;
    } else if (!factor_.clue->sets[axis].contains(label)) {
      *state = 1;
    }
    return 0;
  }
  double finish(const Word* state) const override {
    if (factor_.table != nullptr) return factor_.weight * factor_.table[*state];
    return *state == 0 ? factor_.weight : 0;
  }
  double bound(const Word* state, int /*square*/, int /*left*/) const override {
    return factor_.table == nullptr && *state != 0 ? 0 : factor_.top();
  }

 private:
  const Factor& factor_;
  std::span<const int> scope_;
};

}  // namespace gugo
