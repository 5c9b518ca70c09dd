// Searches a board with automata stretch by stretch, as a document falls into sentences.
//
// A stretch ends at a blank edge, and each is solved on its own lattice. If no clue joins two, that
// is all. Otherwise the sum is a bound, and the stretches' best labelings are a reference against
// which labels are struck. Putting a whole stretch back to the reference loses no more on the
// factors than the pulls of its labels (see settling.hpp), so a label is struck if every labeling
// of the stretch that holds it, pulls granted, is behind the reference. Few labels are left, and
// over those the automata unroll into the regions.
#pragma once

#include <vector>

#include "regions/settling.hpp"
#include "search/default/lattice_search.hpp"
#include "solvers/lattice_sums.hpp"

namespace gugo {

class StretchSearch {
 public:
  explicit StretchSearch(LatticeSearch& search) : search_(search) {}

  // A lattice over many sentences' vast clues would have too loose a bound to drop any node, so
  // those may be cut apart even where another clue with a state crosses the cut.
  enum class Cuts { kAroundAll, kAroundVast };

  // Holds on to the board, and returns the number of its stretches.
  std::size_t split(const Board& board, Cuts cuts);
  // Whether some clue with a state lies on several stretches, and so is in none.
  bool is_crossed() const { return is_crossed_; }
  // The score, with each factor and each clue that crosses granted its best value.
  double granted_score(const LabelSequence& labels) const;

  // Changes `labels`, which must be legal on the chain, to the best that it finds for each stretch.
  // Returns how far the best of all may be above their granted score: 0 for a proof, +inf if some
  // stretch has no legal labeling yet, and -inf if one has none at all.
  double solve(LabelSequence& labels, Deadline& deadline, Stats& stats);

  // After `solve`, with its `labels`, which are never struck: the board with bans on struck labels.
  // It keeps one best labeling if `slack` is 0, and else all that are less than `slack` behind it.
  // Where a ban or a crossing clue leaves the pulls no bound, it keeps those that lose `gap` or
  // less against `labels` on the stretch. The board lasts until the next call.
  const Board& narrow(const LabelSequence& labels, double slack, double gap, Deadline& deadline);
  // Whether the last `narrow` struck a label by its `gap`.
  bool used_gap() const { return used_gap_; }

 private:
  struct Stretch {
    int begin, end;
    std::vector<StatefulTerm> stateful;  // these count squares from `begin`
    bool proved = false;
    bool crossed = false;
  };

  bool crosses(const StatefulTerm& term) const {
    return stretch_of_[term.begin] != stretch_of_[term.end - 1];
  }
  const Board& slice(const Stretch& stretch, const AlignedScores& unary);
  std::size_t narrow(const Stretch& stretch, std::span<const int> labels, double slack, double gap,
                     Deadline& deadline);

  LatticeSearch& search_;
  const Board* board_ = nullptr;
  std::vector<Stretch> stretches_;
  bool is_crossed_ = false;
  bool used_gap_ = false;
  std::vector<int> reach_, stretch_of_;  // by square
  Board slice_, narrowed_;
  Ranking found_;
  ClueIndex index_;
  Domains domains_;
  LatticeSums sums_;
  AlignedScores gains_, maxima_;
};

// For counts and automata that the tree cannot hold or did not settle: meets them on the chain,
// with the factors frozen around a labeling, and then around each better one.
void meet_on_chain(const Board& board, std::span<const int> around, LatticeSearch& search,
                   Ranking& ranking, Deadline& deadline, Stats& stats);

}  // namespace gugo
