// A board of counts and two-square factors, copied with only the labels that are still live, so
// that a pass along it costs what is left and not what there was.
//
// A square's live labels are its choices, and a cell is one choice of one square. Before copying,
// hard counts strike what they rule out: a full count its labels, and one that needs every square
// it can still get all other labels there.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "board/board.hpp"
#include "clues/count.hpp"

namespace gugo {

// The labels that each square may still take.
class LiveLabels {
 public:
  // Every label that is not banned on its own.
  void reset(const Board& board);
  // Leaves out the room of struck labels.
  void copy(const LiveLabels& other);

  std::span<const int> at(int square) const {
    return {labels_.data() + rows_[square].at, rows_[square].size};
  }
  std::size_t total() const { return total_; }
  std::size_t bytes() const { return rows_.size() * sizeof(Row) + labels_.size() * sizeof(int); }

  template <class Unwanted>
  void strike_if(int square, const Unwanted& unwanted) {
    Row& row = rows_[square];
    const std::size_t struck =
        std::ranges::remove_if(std::span(labels_).subspan(row.at, row.size), unwanted).size();
    row.size -= struck;
    total_ -= struck;
  }

 private:
  struct Row {
    std::size_t at, size;
  };

  std::vector<Row> rows_;
  std::vector<int> labels_;
  std::size_t total_ = 0;
};

class Trellis {
 public:
  struct Layer {
    int size;
    std::size_t at;     // of its padded row of cells
    std::size_t table;  // in `tables`: a padded row for each choice of the square before
  };
  struct Counter {
    CountTerm term;
    Quota quota;       // the clue's, with the lower limit that the other counts imply
    int bin = -1;      // its place in `bins`, if it has one
    int certain = 0;   // every live labeling counts at least this many
    int possible = 0;  // and at most this many
  };
  // A factor with a choice left at both ends. Any other is summed into `unary`.
  struct Pair {
    int factor;
    int first, second;  // squares, rising
    std::size_t table;  // in `tables`: a padded row for each choice of the first
  };
  // A cell whose label a counter counts.
  struct Unit {
    int cell;
    int counter;
  };
  // An entry of `tables` on which a counter's run goes on, so that the cell after it adds nothing.
  struct Continuation {
    std::size_t entry;
    int counter;
    double weight;  // of that entry, without prices
  };

  // Whether the board has only such clues, and is small enough to copy.
  static bool takes(const Board& board);

  // Call once for each board.
  void load(const Board& board, const LiveLabels& live);
  // Returns false if no live labeling is legal by the counts.
  bool build(LiveLabels& live);

  const Board& board() const { return *board_; }
  // The counters that count the label on some square.
  std::span<const int> counters_of(int label) const { return counts_.by_label[label]; }
  // The place in `bins` of the counter that counts this move, or else `bins.size()`.
  int bin_of(int square, int label) const;

  std::vector<Layer> layers;
  std::vector<int> label_of;  // by cell
  AlignedScores unary;        // by cell
  AlignedScores tables;
  std::vector<Counter> counters;
  std::vector<int> bins;  // counters of squares, not runs, no two of which share a label
  std::vector<Pair> pairs;
  std::vector<Unit> units;
  std::vector<Continuation> continuations;
  std::size_t cost = 0;  // about the entries that one pass reads

 private:
  // What one square's live labels mean to a counter.
  struct Presence {
    int hits = 0;       // how many of them it counts
    int last_any = -2;  // the last square where that was any
    int last_all = -2;  // and all
  };

  void imply_lower_limits(const LiveLabels& live);
  bool propagate(LiveLabels& live);
  template <class Visit>
  void for_each_counter_on(int square, std::span<const int> labels, const Visit& visit);
  void add_edge(int square, const LiveLabels& live);
  void add_factor(int id, const LiveLabels& live);

  const Board* board_ = nullptr;
  CountIndex counts_;
  std::vector<int> owner_;          // by label: its counter among `bins`, or -1
  std::vector<std::uint8_t> seam_;  // by square: whether a count's range starts or ends near it
  std::vector<Presence> presence_;
  std::vector<int> touched_, choice_of_;
};

}  // namespace gugo
