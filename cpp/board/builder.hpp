// Lays priors and clues on a board.
#pragma once

#include <memory>
#include <vector>

#include "board/board.hpp"
#include "board/edge_tables.hpp"
#include "board/priors.hpp"
#include "clues/pattern_merger.hpp"
#include "support/deadline.hpp"

namespace gugo {

using ClueList = std::vector<PlacedClue>;

// Everything that defines one sequence's scores.
struct Problem {
  template <class Visit>
  void for_each_clue(const Visit& visit) const {
    if (shared) std::ranges::for_each(*shared, visit);
    std::ranges::for_each(own, visit);
  }

  Priors priors;
  std::shared_ptr<const ClueList> shared;  // with the rest of its batch
  ClueList own;
};

class BoardBuilder {
 public:
  // The board lasts until the next call, and no longer than `problem`, which must not be empty.
  // Without priors it keeps only their bans. Throws InputError if a clue does not fit.
  Board& build(const Problem& problem, Deadline& deadline, bool with_priors = true);

 private:
  void lay(const PlacedClue& placed);
  void lay(const Clue& clue, const Use& use);
  void add_to_row(int square, const double* weights);

  Board board_;
  EdgeTables edges_;
  PatternMerger merger_;
  ClueList patterns_;
  std::vector<int> scope_;
};

}  // namespace gugo
