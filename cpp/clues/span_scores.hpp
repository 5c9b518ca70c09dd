// Scores for whole spans: a labeling that holds exactly a listed span gains its score.
//
// A span opens wherever a label has a type and does not join the label before it. The listed spans
// with one start and one type are a fan, which has a cell for each width up to its widest:
//
//   fan (start 4, PER)    cell:   c     c + 1   c + 2
//                         span:   4:5   4:6     4:7
//
// A state is the open span's cell and its last label. A label that joins moves to the next cell,
// and any other collects the cell's score. Cell 0 stands for every span that no fan can reach.
#pragma once

#include <vector>

#include "clues/span_rows.hpp"
#include "clues/stateful.hpp"
#include "support/lists.hpp"

namespace gugo {

// What a label means to a span. It joins a label of its type if it `continues` and that `goes_on`.
struct SpanRole {
  int type;  // -1 outside spans
  bool goes_on, continues;
};

class SpanScores final : public StatefulClue {
 public:
  // Each cell takes 24 bytes here, and as much again in a search.
  static constexpr std::size_t kMostCells = std::size_t{1} << 26;

  struct Fan {
    int type;
    int first, widths;  // its cells
  };

  // With `only`, a span that is not listed is banned. Throws InputError for a bad row.
  SpanScores(const SpanRows& rows, std::vector<SpanRole> roles, bool only);

  double step(Word* state, int square, int label) const override;
  double finish(const Word* state) const override { return score(cell_of(*state)); }
  double bound(const Word* state, int square, int left) const override;
  void check(int squares, int labels) const override;
  bool binds(int /*squares*/) const override { return only_ || cells() > 1; }
  void explain(std::span<const int> labels, const AddTerm& add) const override;

  // A state of 0 has no label, and cell 0.
  static int cell_of(Word state) { return static_cast<int>(state >> kLabelBits); }
  static int label_of(Word state) { return static_cast<int>(state & ((1U << kLabelBits) - 1)) - 1; }

  bool only() const { return only_; }
  int type_of(int label) const { return roles_[label].type; }
  bool joins(int before, int label) const {
    const SpanRole& first = roles_[before];
    const SpanRole& second = roles_[label];
    return first.goes_on && second.continues && first.type == second.type;
  }
  std::span<const int> labels_of(int type) const { return labels_[type]; }
  // In the order of their types.
  std::span<const Fan> fans_at(int square) const {
    if (square >= end_) return {};
    return {fans_.data() + first_fan_[square], fans_.data() + first_fan_[square + 1]};
  }
  int cells() const { return static_cast<int>(cells_.size()); }
  // What a span that ends in the cell adds.
  double score(int cell) const { return cells_[cell].score; }

 private:
  static constexpr int kLabelBits = std::bit_width(kMaxLabels);

  struct Cell {
    double score = 0;
    double most = 0;  // that this clue can add from here on, the open span included
    int next = 0;
    bool listed = false;
  };

  void lay_fans(const SpanRows& rows, const Lists<int>& by_start, int types);
  void find_bounds();
  int first_cell(int square, int type) const;
  double most_from(int square) const { return most_from_[std::min(square, end_)]; }

  std::vector<SpanRole> roles_;
  Lists<int> labels_;  // by type
  bool only_;
  int end_ = 0, last_row_ = 0;  // the greatest stop, and a row that has it
  std::vector<int> first_fan_;  // by square
  std::vector<Fan> fans_;
  std::vector<Cell> cells_;
  std::vector<double> most_from_;  // by square, while no listed span is open
};

}  // namespace gugo
