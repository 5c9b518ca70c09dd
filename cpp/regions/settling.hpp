// Settles the easy squares: strikes the labels that no wanted labeling can hold.
//
// Take any labeling that is legal on the chain as a reference. Every other labeling leaves it in
// detours: maximal stretches of squares with other labels. Undoing one detour changes the chain's
// score by a known amount, and each other clue by no more than a "pull" that can be bounded square
// by square. If every detour through a label loses even with its pulls granted, undoing it never
// hurts, so the label is struck. One forward and one backward pass test all detours at once.
//
// The test is local, so it keeps its power on long boards, and unlike classic dead-end elimination
// it sees through bans between neighbours. Struck labels shrink the pulls, so it is repeated.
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
  void settle(const Board& board, const ClueIndex& index, const Labels& reference, double slack,
              Values& spare, Deadline& deadline);

  // Writes the most that each label can gain over the reference's, pulls granted and edges aside.
  // The board must have no counts or automata.
  void find_gains(const Board& board, const ClueIndex& index, const Labels& reference,
                  Deadline& deadline, Values& out);

  void strike(const Board& board, int square, int label) {
    if (std::exchange(rows_[board.cell(square) + label], kBan) != kBan) --sizes_[square];
  }

  // The board's unary scores, with -inf for struck labels.
  const Values& rows() const { return rows_; }
  int size(int square) const { return sizes_[square]; }
  int size_among(const Board& board, int square, const LabelSet& set) const {
    const double* row = &rows_[board.cell(square)];
    return std::ranges::count_if(set.members(), [&](int label) { return row[label] != kBan; });
  }
  bool can_match(const Board& board, const Factor& pattern) const;

 private:
  static constexpr int kFarthest = 8;

  static bool is_near(const Factor& factor);
  void begin(const Board& board, const ClueIndex& index, const Labels& reference,
             Deadline& deadline);
  void index_counts();
  int strike_between(int begin, int end);
  void carry(int square, int neighbour, const double* weights, double* beside, double* row);
  void own_gains(int square, double* out) const;
  void gains(int square, double* out);
  void add_pull(int square, const ClueIndex::Touch& touch, double* out);
  void add_cluster_pull(const Factor& factor, int axis, double* out) const;
  GUGO_APART void add_table_pull(const Factor& factor, int axis, double* out);
  GUGO_APART void add_pattern_pull(const Factor& factor, int axis, double* out) const;
  GUGO_APART void add_count_pull(const CountTerm& count, int square, double* out) const;

  const Board* board_ = nullptr;
  const ClueIndex* index_ = nullptr;
  const int* reference_ = nullptr;
  Deadline* deadline_ = nullptr;
  double slack_ = 0;
  int reach_ = 1;                           // detours this far apart or nearer are undone together
  std::array<double, kFarthest> recent_{};  // the gains of the clusters that ended last
  Values rows_;
  std::vector<int> sizes_;
  std::vector<int> first_count_, counts_;  // the counts over each square
  std::vector<std::uint8_t> read_;         // by square, if there are automata: whether one reads it
  double* forward_ = nullptr;
  Values gains_, scratch_;
  std::vector<std::size_t> cells_, wider_;
};

}  // namespace gugo
