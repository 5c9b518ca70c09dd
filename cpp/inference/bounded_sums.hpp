// Probabilities on a board with any clues, each with a bound on its error.
//
// The pruned lattice holds everything but the links: the factors over two squares. A square that a
// link touches is an anchor, and the squares between two anchors are a gap. Links read only the
// anchors, so
//
//   p(y) = p(the anchors' nodes) * the product over gaps of p(path through it | its two ends),
//
// where the second factor is the lattice's own. The first is a PairModel, with a variable for each
// anchor, and a table for each link and each gap: T(a, b) = p(b | a) in the lattice.
#pragma once

#include <span>
#include <vector>

#include "inference/pair_sums.hpp"
#include "inference/posterior.hpp"
#include "inference/pruned_lattice.hpp"
#include "options.hpp"

namespace gugo {

// A workspace.
class BoundedSums {
 public:
  struct Chance {
    double probability = 0;
    double error = 0;  // beyond that of its squares
  };

  // `starts` are those of the board's sequences, and its end. The labeling `held` is never pruned
  // away. Returns false if the board is infeasible or out of range, or time runs out; otherwise
  // the calls below may follow. It holds on to the board.
  bool run(const Board& board, std::span<const int> starts, std::span<const int> held,
           const SearchOptions& options, Deadline& deadline);

  // Whether the lattice is an estimate in some piece.
  bool has_draws();
  // Writes (squares, labels) probabilities.
  void marginals(std::span<const int> held, double* rows);
  // After `marginals`: bounds the error of events on these squares, and of `held`'s labels there.
  double error(int begin, int end) const {
    return *std::max_element(errors_.begin() + begin, errors_.begin() + end);
  }
  // The event must lie within one sequence.
  Chance chance(const Events& events, std::size_t event);

  // Adds to `part`, which is the board from square `begin` on, about what links to the rest of the
  // board add to its squares.
  void add_links_from_outside(int begin, Board& part);

 private:
  static constexpr int kNone = -1;

  // Its squares run from `begin` up to `end`, and include the anchor on its right. A piece's first
  // gap has no anchor on its left and its last has none on its right: that side has one value.
  struct Gap {
    int begin, end;
    int left, right;  // variables
    int rows, columns;
    int pair = kNone;
  };
  struct Weighting {
    int variable, pair;
    std::size_t at;  // in `tables_`
  };

  bool has_anchor(const PrunedLattice::Piece& piece) const;
  bool sum_links(const SearchOptions& options, Deadline& deadline);
  void add_gap(int begin, int end, int left, int right);
  void add_links();
  bool is_in_range() const;
  double pruning_error();
  void push(int square, int width, const double* from, double* to) const;
  void pull(int square, int width, const double* from, double* to) const;
  const double* transfer(const Gap& gap) const { return &forward_[forward_at_[gap.end - 1]]; }
  const double* marginal(int variable) const;
  void weigh_ends(const Gap& gap);
  double word_error(const Gap& gap, int square, int label);
  double add_weighting(const Gap& gap, const double* shares);

  const Board* board_ = nullptr;
  PrunedLattice lattice_;
  PairModel model_;
  PairSums sums_;
  std::vector<const Factor*> links_;       // those of one pair of squares side by side
  std::vector<int> variable_of_, gap_of_;  // by square
  std::vector<int> square_of_;             // by variable
  std::vector<Gap> gaps_;
  Lists<int> pairs_of_;  // by variable; filled when first needed
  bool has_messages_ = false;
  std::vector<double> errors_;  // by square

  // For each square of a gap: p(node | left end), as (nodes, rows), and p(right end | node), as
  // (nodes, columns).
  std::vector<double> forward_, backward_;
  std::vector<std::size_t> forward_at_, backward_at_;
  std::vector<double> walk_, next_, shares_, tables_;
  std::vector<Weighting> weightings_;
  std::vector<JunctionTree::Weighting> placed_;
};

}  // namespace gugo
