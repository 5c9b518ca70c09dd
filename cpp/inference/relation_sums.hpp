// Probabilities on a chain under one SpanRelations, which is the board of a model that has learned
// sequence clues. It prunes and bounds as pruned_lattice.hpp does, but many times faster, because
// the nodes that share a memory, a cell, open their next spans together:
//
//   mass(opening b from cell c) = ahead[b] costs(c)[b] * the sum over nodes (c, a) of
//                                                        mass(c, a) edge(a, b) / beta[a].
//
// That is a few padded rows for each cell and node. A move's mass times its hope bounds the mass of
// all labelings through it: see relation_outlook.hpp. Z therefore lies between the mass that
// reaches the end and that plus the bounds of all that was dropped.
//
// A coarse sweep finds most of Z. The second sweep may then drop a known mass, and on each square
// it takes the threshold that drops that square's share. If a square has too many nodes even so,
// later ones draw among their light moves (Fearnhead and Clifford 2003), and the sum is an
// estimate.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "board/board.hpp"
#include "inference/relation_outlook.hpp"
#include "inference/span_events.hpp"
#include "inference/weighing.hpp"
#include "support/deadline.hpp"
#include "support/random.hpp"

namespace gugo {

// A workspace.
class RelationSums {
 public:
  // Fills all of `weighing` but its rivals. A square has up to about `width` nodes. Returns false
  // for any other kind of board, if its sums are out of range, or if time runs out.
  bool run(const Board& board, const SpanSets& sets, std::size_t width, Deadline& deadline,
           Weighing& weighing);
  // The rest follow `run`.
  double log_partition() const { return outlook_.log_scale() + std::log(total_); }
  // Returns false, and adds none, unless the rivals are sure to be the likeliest.
  bool find_rivals(Weighing& weighing, Deadline& deadline);

 private:
  using Memory = RelationMoves::Memory;

  struct Node {
    double mass;
    double own;   // the part of the mass in which the given labeling's span began where it should
    double kept;  // the share of the mass that reaches the end
    int cell, label;
  };
  struct Cell {
    Memory memory;
    int costs;    // its memory's row of `costs_`
    int bit = 0;  // of the type in it that leaves least hope
  };
  // A step from a node, or an opening from a cell in one column. `factor` is what it carries over
  // the mass of that node, or over that cell's sum.
  struct Arc {
    double factor;
    int from, to, column;
  };
  // Where a square's nodes and cells begin, and the arcs into it. Square -1 has the start.
  struct Square {
    int node, cell, opening, step;
  };
  // How a sweep prunes: by a share of each square's mass, or else to lose no more than `allowance`.
  struct Pruning {
    double share = 0;
    double allowance = 0, greatest = 0;
  };
  struct Candidate {
    double hope;
    int from, label;
  };
  struct Prefix {
    double mass;
    int square, node, parent;
  };

  bool load(const Board& board, const SpanSets& sets, const Weighing& weighing);
  bool sweep(Pruning pruning, std::size_t width, Deadline& deadline);
  double weigh_moves(int square);
  double mass_up_to(double threshold) const;
  double threshold_within(double share, double most, double threshold) const;
  void draw(double threshold);
  void keep_above(int square, double threshold);
  const double* hopes_by_column(int square, int bit);
  int cell_of(Memory memory);
  int cell_at(Memory memory, int row);
  int cell_after(int cell, int from, int label);
  Node& node_at(int cell, int label);
  void write(Weighing& weighing);

  const Square& at(int square) const { return squares_[square + 1]; }
  std::span<Node> nodes_on(int square) {
    return {nodes_.data() + at(square).node, nodes_.data() + at(square + 1).node};
  }
  std::span<const Arc> openings_into(int square) const {
    return {openings_.data() + at(square).opening, openings_.data() + at(square + 1).opening};
  }
  std::span<const Arc> steps_into(int square) const {
    return {steps_.data() + at(square).step, steps_.data() + at(square + 1).step};
  }

  const Board* board_ = nullptr;
  const SpanSets* sets_ = nullptr;
  std::span<const int> labels_;  // the given ones
  RelationMoves moves_;
  RelationOutlook outlook_;
  int stride_ = 0, width_ = 0;  // of a row by label, and by column

  std::vector<Square> squares_;
  std::vector<Node> nodes_;
  std::vector<Cell> cells_;
  std::vector<Arc> openings_, steps_;
  double total_ = 0, lost_ = 0;  // the second is infinite for an estimate
  double coarsest_ = 0;          // of the thresholds
  Random random_;

  // By memory: what openings pay for it, and its latest cell.
  KeyTable memories_;
  AlignedScores costs_;
  std::vector<int> latest_;
  // For the moves into one square: each cell's sums; the bounds on the cells' openings, and then on
  // their nodes' steps; those steps; and by bit, the hopes that it leaves each column.
  AlignedScores sums_, bounds_;
  AlignedVector<Candidate> candidates_;
  AlignedScores hopes_;
  std::vector<std::uint8_t> has_hopes_;
  // For that square, (cells, stride): a bit for each node that is made, and its number.
  std::vector<Word> is_made_;
  AlignedVector<int> node_of_;

  std::vector<Prefix> prefixes_;
  std::vector<std::pair<double, int>> queue_;
};

}  // namespace gugo
