// Settles the easy squares: strikes the labels that no wanted labeling can hold.
//
// Take any labeling that is legal on the chain as a reference r. Every other labeling leaves it in
// detours: maximal stretches of squares with other labels. Undoing one detour changes the chain's
// score by a known amount, and each other clue by no more than a "pull" that is bounded square by
// square. With gain(i, b) = unary(i, b) - unary(i, r_i) + the pulls on b, and
// edge'(a, b) an edge's weight less the reference's, two passes test all detours at once:
//
//   before(i, b) = gain(i, b) + max over a of before(i - 1, a) + edge'(a, b),  0 at b = r_i
//   after(i, a)  = max over b of edge'(a, b) + onward(i + 1, b),
//   onward(i, b) = gain(i, b) + after(i, b),                                   0 at b = r_i
//
// If before + after is at most -slack, undoing a detour through that label never hurts, so it is
// struck. The proof assumes only that each pull bounds its clue's change over the labels left.
//
// This is dead-end elimination (Goldstein 1994) on stretches in place of single squares, so it sees
// through bans between neighbours. The test is local, and keeps its power on long boards. Struck
// labels shrink the pulls, so it is repeated; a round costs labels^2 for each square and link.
//
// Tables over three or more nearby squares pull hard, since the labels around a detour could be
// any. So a first pass undoes whole clusters of detours that lie within the tables' reach. Around a
// cluster all labels are the reference's, and a table can gain only what it has above its value
// there.
#pragma once

#include <vector>

#include "board/board.hpp"
#include "support/deadline.hpp"

namespace gugo {

class Domains {
 public:
  // Every label that is not banned on its own.
  void reset(const Board& board);

  // Keeps one best labeling if `slack` is 0, and else all that are less than `slack` behind it.
  // The reference's labels are never struck. `spare` is scratch space.
  void settle(const Board& board, const ClueIndex& index, const LabelSequence& reference,
              double slack, AlignedScores& spare, Deadline& deadline);

  // Writes the most that each label can gain over the reference's, pulls granted and edges aside.
  // The board must have no clues with a state.
  void find_gains(const Board& board, const ClueIndex& index, const LabelSequence& reference,
                  Deadline& deadline, AlignedScores& out);

  void strike(const Board& board, int square, int label) {
    if (std::exchange(rows_[board.cell(square) + label], kBan) != kBan) --sizes_[square];
  }

  // The board's unary scores, with -inf for struck labels.
  const AlignedScores& rows() const { return rows_; }
  int size(int square) const { return sizes_[square]; }
  int size_among(const Board& board, int square, const LabelSet& set) const {
    const double* row = &rows_[board.cell(square)];
    return std::ranges::count_if(set.members(), [&](int label) { return row[label] != kBan; });
  }
  bool can_match(const Board& board, const Factor& pattern) const;

 private:
  // Transitions up to this long are treated as local. Each square more lengthens every pass.
  static constexpr int kFarthest = 8;

  static bool is_near(const Factor& factor);
  void begin(const Board& board, const ClueIndex& index, const LabelSequence& reference,
             Deadline& deadline);
  void index_stateful();
  int strike_between(int begin, int end);
  void carry(int square, int neighbour, const double* weights, double* beside, double* row);
  void own_gains(int square, double* out) const;
  void gains(int square, double* out);
  void add_pull(int square, const ClueIndex::Touch& touch, double* out);
  void add_cluster_pull(const Factor& factor, int axis, double* out) const;
  GUGO_APART void add_table_pull(const Factor& factor, int axis, double* out);
  GUGO_APART void add_pattern_pull(const Factor& factor, int axis, double* out) const;

  const Board* board_ = nullptr;
  const ClueIndex* index_ = nullptr;
  const int* reference_ = nullptr;
  Deadline* deadline_ = nullptr;
  double slack_ = 0;
  int reach_ = 1;                           // detours this far apart or nearer are undone together
  std::array<double, kFarthest> recent_{};  // the gains of the clusters that ended last
  AlignedScores rows_;
  std::vector<int> sizes_;
  Lists<const StatefulClue*> stateful_;  // over each square
  double* forward_ = nullptr;
  AlignedScores gains_, scratch_;
  std::vector<std::size_t> cells_, wider_;
};

}  // namespace gugo
