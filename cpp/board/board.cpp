#include "board/board.hpp"

namespace gugo {

bool Board::may_ban_off_chain() const {
  const auto bans = [](const Factor& factor) {
    return factor.weight == kBan || factor.clue->table.has_bans;
  };
  const auto may_ban = [](const StatefulTerm& term) { return term.traits().has_bans; };
  return std::ranges::any_of(factors, bans) || std::ranges::any_of(stateful, may_ban);
}

bool Board::has_unpriced_states() const {
  return std::ranges::any_of(stateful,
                             [](const auto& term) { return term.clue->as_count() == nullptr; });
}

double Board::chain_score(std::span<const int> labeling) const {
  // Rows are fetched this many squares early, which hides the memory's delay on a long board.
  constexpr int kAhead = 64;
  double on_squares = 0;
  double on_edges = 0;
  for (int at = 0; at < squares; ++at) {
    if (at + kAhead < squares) prefetch(row(at + kAhead) + labeling[at + kAhead]);
    on_squares += row(at)[labeling[at]];
    if (at > 0) on_edges += edges[at - 1]->at(labeling[at - 1], labeling[at]);
  }
  return on_squares + on_edges;
}

double Board::score(std::span<const int> labeling) const {
  double sum = chain_score(labeling);
  for (const Factor& factor : factors) sum += value(factor, labeling.data());
  for (const StatefulTerm& term : stateful) {
    if (sum == kBan) return kBan;
    sum += term.value(labeling);
  }
  return sum;
}

void Board::condition(std::span<const int> labeling, AlignedScores& rows) const {
  copy_scores(unary, rows);
  LabelSequence changed(labeling.begin(), labeling.end());
  for (const Factor& factor : factors) {
    for (const int square : scope(factor)) {
      for (int label = 0; label < labels; ++label) {
        changed[square] = label;
        rows[cell(square) + label] += value(factor, changed.data());
      }
      changed[square] = labeling[square];
    }
  }
}

Board Board::frozen(std::span<const int> labeling) const {
  Board copy{squares, labels, stride, {}, edges, blank_edge, {}, {}, stateful};
  condition(labeling, copy.unary);
  return copy;
}

void ClueIndex::build(const Board& board) {
  touches_.fill(board.squares, [&](const auto& add) {
    for (int id = 0; id < std::ssize(board.factors); ++id) {
      const std::span<const int> scope = board.scope(board.factors[id]);
      for (int axis = 0; axis < std::ssize(scope); ++axis) {
        add(scope[axis], {id, axis, scope[axis + 1 < std::ssize(scope) ? axis + 1 : 0]});
      }
    }
  });
}

}  // namespace gugo
