// A sequence with its clues laid on it, in the form that every search reads.
//
// Whatever touches one square is summed into `unary`, and whatever touches two side by side into
// `edges`. Those two are the chain. The rest are `factors`, each on a few squares, and the
// `stateful` clues, each on a whole window.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "clues/clue.hpp"
#include "support/lists.hpp"

namespace gugo {

using LabelSequence = std::vector<int>;

// One use of a clue that the chain cannot hold.
struct Factor {
  const Clue* clue;
  const double* table;  // null for a Pattern
  double weight;
  int first;  // into Board::scopes
  int arity;

  // No labeling gets more from it.
  double top() const { return table != nullptr ? weight * clue->table.top : std::max(weight, 0.0); }
};

struct Board {
  std::size_t cell(int square) const { return static_cast<std::size_t>(square) * stride; }
  double* row(int square) { return &unary[cell(square)]; }
  const double* row(int square) const { return &unary[cell(square)]; }
  std::span<const int> scope(const Factor& factor) const {
    return {&scopes[factor.first], static_cast<std::size_t>(factor.arity)};
  }
  bool is_chain() const { return factors.empty() && stateful.empty(); }
  // Whether some clue has states that no price can stand in for, as one can for a count's.
  bool has_unpriced_states() const;
  bool may_ban_off_chain() const;

  double value(const Factor& factor, const int* labeling) const {
    const int* at = &scopes[factor.first];
    return value_of(*factor.clue, factor.table, factor.weight, factor.arity,
                    [&](int k) { return labeling[at[k]]; });
  }
  double chain_score(std::span<const int> labeling) const;
  double score(std::span<const int> labeling) const;
  // `unary`, with each factor added to each of its squares as if the others kept their labels.
  void condition(std::span<const int> labeling, AlignedScores& rows) const;

  // A copy with those rows, and no factors.
  Board frozen(std::span<const int> labeling) const;

  int squares = 0;
  int labels = 0;
  int stride = 0;                         // labels, padded
  AlignedScores unary;                    // (squares, stride)
  std::vector<const PairTable*> edges;    // edges[i] joins square i to i + 1
  const PairTable* blank_edge = nullptr;  // the edge that no clue touches, if there is one
  std::vector<Factor> factors;
  std::vector<int> scopes;
  std::vector<StatefulTerm> stateful;
};

// The factors that touch each square.
class ClueIndex {
 public:
  struct Touch {
    int factor;
    int axis;  // the square's place in the factor's scope
    int next;  // the square after it in that scope, in a circle
  };

  void build(const Board& board);
  std::span<const Touch> at(int square) const { return touches_[square]; }
  // A touch that a pass from left to right comes to soon after this one.
  const Touch& after(const Touch& touch) const {
    constexpr std::ptrdiff_t kAhead = 8;
    return (&touch)[std::min(kAhead, &touches_.all().back() - &touch)];
  }

 private:
  Lists<Touch> touches_;
};

}  // namespace gugo
