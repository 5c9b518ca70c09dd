#include "regions/unrolling.hpp"

namespace gugo {
namespace {

// Elimination joins the states on both sides of a step, so more would never be solved exactly.
constexpr int kMostUnrolledStates = 2048;

int first_label_left(const double* row, int labels) {
  return static_cast<int>(std::find_if(row, row + labels, [](double x) { return x != kBan; }) -
                          row);
}

}  // namespace

bool can_change(const StatefulTerm& term, const double* row, int labels) {
  const int first = first_label_left(row, labels);
  for (int label = first + 1; label < labels; ++label) {
    if (row[label] != kBan && term.clue->class_of(label) != term.clue->class_of(first)) return true;
  }
  return false;
}

bool unroll(const Board& board, const AlignedScores& rows, const StatefulTerm& term,
            const std::function<bool(const UnrolledStep&)>& visit) {
  const auto row = [&](int square) { return &rows[board.cell(square)]; };
  LabelSequence only;  // the label of each square up to the next that can change the clue
  const auto list_only = [&](int square) {
    only.clear();
    for (; square < term.end && !can_change(term, row(square), board.labels); ++square) {
      only.push_back(std::min(first_label_left(row(square), board.labels), board.labels - 1));
    }
    return square;
  };
  const auto pass_over = [&](Word* state, int square) {
    double weight = 0;
    for (const int label : only) {
      if (weight != kBan) weight += term.step(state, square++, label);
    }
    return weight;
  };

  KeyTable from, to;
  std::vector<Automaton::Arc> arcs;
  from.reset(term.traits().words, 1);
  int square = list_only(term.begin);
  double lead = pass_over(from.draft(), term.begin);
  from.intern(0);
  while (square < term.end) {
    const int next = list_only(square + 1);
    to.reset(term.traits().words, from.size());
    arcs.assign(static_cast<std::size_t>(from.size()) * board.labels, {kBan});
    for (int state = 0; state < from.size(); ++state) {
      for (int label = 0; label < board.labels; ++label) {
        if (row(square)[label] == kBan || lead == kBan) continue;
        Word* key = to.draft(from.key(state));
        double weight = lead + term.step(key, square, label);
        if (weight != kBan) weight += pass_over(key, square + 1);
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

}  // namespace gugo
