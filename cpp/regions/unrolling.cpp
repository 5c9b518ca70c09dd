#include "regions/unrolling.hpp"

namespace gugo {
namespace {

// Elimination joins the states on both sides of a step, so more would never be solved exactly.
constexpr int kMostUnrolledStates = 2048;
// One sweep of the relaxation over this many takes some 20 ms.
constexpr std::size_t kMostUnrolledArcs = std::size_t{1} << 23;

int first_label_left(const double* row, int labels) {
  return static_cast<int>(std::find_if(row, row + labels, [](double x) { return x != kBan; }) -
                          row);
}

}  // namespace

bool can_change(const AutomatonTerm& term, const double* row, int labels) {
  const int first = first_label_left(row, labels);
  for (int label = first + 1; label < labels; ++label) {
    if (row[label] != kBan && term.class_of(label) != term.class_of(first)) return true;
  }
  return false;
}

bool unroll(const Board& board, const Values& rows, const AutomatonTerm& term,
            const std::function<bool(const UnrolledStep&)>& visit) {
  const auto row = [&](int square) { return &rows[board.cell(square)]; };
  Labels only;  // the label of each square up to the next that can change the automaton
  const auto list_only = [&](int square) {
    only.clear();
    for (; square < term.end && !can_change(term, row(square), board.labels); ++square) {
      only.push_back(std::min(first_label_left(row(square), board.labels), board.labels - 1));
    }
    return square;
  };
  const auto pass_over = [&](Word* state, int square) {
    double weight = 0;
    for (const int label : only) weight += term.step(state, square++, label);
    return weight;
  };

  KeyTable from, to;
  std::vector<Automaton::Arc> arcs;
  from.reset(term.words(), 1);
  int square = list_only(term.begin);
  double lead = pass_over(from.draft(), term.begin);
  from.intern(0);
  while (square < term.end) {
    const int next = list_only(square + 1);
    to.reset(term.words(), from.size());
    arcs.assign(static_cast<std::size_t>(from.size()) * board.labels, {kBan});
    for (int state = 0; state < from.size(); ++state) {
      for (int label = 0; label < board.labels; ++label) {
        if (row(square)[label] == kBan) continue;
        Word* key = to.draft(from.key(state));
        double weight = lead + term.step(key, square, label);
        weight += pass_over(key, square + 1);
        if (weight == kBan) continue;
        if (next == term.end) to.draft();
        arcs[state * board.labels + label] = {weight, to.intern(0)};
      }
      if (to.size() > kMostUnrolledStates) return false;
    }
    if (to.size() == 0) {
      to.draft();
      to.intern(0);
    }
    if (!visit({square, to.size(), arcs})) return false;
    std::swap(from, to);
    square = next;
    lead = 0;
  }
  return true;
}

bool automata_unroll(const Board& board) {
  std::size_t arcs = 0;
  return std::ranges::all_of(board.automata, [&](const AutomatonTerm& term) {
    return unroll(board, board.unary, term, [&](const UnrolledStep& step) {
      return (arcs += step.arcs.size()) <= kMostUnrolledArcs;
    });
  });
}

}  // namespace gugo
