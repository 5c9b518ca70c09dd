// Searches a board with automata stretch by stretch, as a document falls into sentences.
//
// A stretch ends at a blank edge that no count or automaton crosses, so only factors join two. Each
// is solved on its own lattice. Without factors that is all. With them, the sum is a bound, and the
// stretches' best labelings are a reference against which labels are struck: putting a whole
// stretch back to the reference loses no more on the factors than the pulls of its labels (see
// settling.hpp). So a label is struck if every labeling of the stretch that holds it, pulls
// granted, is behind the reference. Few labels are left, and over those the automata unroll into
// the regions.
#pragma once

#include <vector>

#include "regions/settling.hpp"
#include "search/default/lattice_search.hpp"
#include "solvers/lattice_sums.hpp"

namespace gugo {

class StretchSearch {
 public:
  explicit StretchSearch(LatticeSearch& search) : search_(search) {}

  // Holds on to the board, and returns the number of its stretches.
  std::size_t split(const Board& board);
  std::size_t size() const { return stretches_.size(); }

  // Changes `labels`, which must be legal on the chain, to the best that it finds for each stretch.
  // Returns how far the best of all may be above those, factors aside: 0 for a proof, +inf if some
  // stretch has no legal labeling yet, and -inf if one has none at all.
  double solve(Labels& labels, Deadline& deadline, Stats& stats);

  // After `solve`, with its `labels`, which are never struck: the board with bans on struck labels.
  // It keeps one best labeling if `slack` is 0, and else all that are less than `slack` behind it.
  // Where a factor's ban leaves the pulls no bound, it keeps those that lose `gap` or less against
  // `labels` on the stretch. The board lasts until the next call.
  const Board& narrow(const Labels& labels, double slack, double gap, Deadline& deadline);

 private:
  struct Stretch {
    int begin, end;
    std::vector<CountTerm> counts;  // these two count squares from `begin`
    std::vector<AutomatonTerm> automata;
    bool proved = false;
  };

  const Board& slice(const Stretch& stretch, const Values& unary);
  std::size_t narrow(const Stretch& stretch, std::span<const int> labels, double slack, double gap,
                     Deadline& deadline);

  LatticeSearch& search_;
  const Board* board_ = nullptr;
  std::vector<Stretch> stretches_;
  std::vector<int> reach_, stretch_of_;  // by square
  Board slice_, narrowed_;
  Ranking found_;
  ClueIndex index_;
  Domains domains_;
  LatticeSums sums_;
  Values gains_, maxima_;
};

}  // namespace gugo
