// The chain pass over a board's `unary` and `edges`, with its other clues left out.
#pragma once

#include "board/board.hpp"
#include "solvers/chain_sum.hpp"
#include "support/deadline.hpp"

namespace gugo {

class Chain {
 public:
  enum class Path { kBest, kLegal, kNone };

  // Viterbi. Once time is up it only looks for a legal path, which costs far less.
  Path best_path(const Board& board, Deadline& deadline, LabelSequence& labels);

  // The same over the squares from `begin` to `end`. Their outer neighbours keep their labels.
  Path best_path(const Board& board, int begin, int end, Deadline& deadline, LabelSequence& labels);

  // Its table, which holds nothing between calls. Sharing it keeps a long board in the cache.
  AlignedScores& spare() { return forward_; }

 private:
  AlignedScores forward_;
};

// With `unary` in place of the board's: the best score with each label on each square.
void chain_max_marginals(const Board& board, const AlignedScores& unary, Deadline& deadline,
                         AlignedScores& out);

// Forward-backward over a board's chain. Each distinct edge table is exponentiated once.
template <class T>
class BoardSum : public ChainSum<T> {
 public:
  // Takes the place of `reset` and of filling the scores and the edges.
  void load(const Board& board);

 private:
  std::vector<const PairTable*> slots_;  // sorted
  std::vector<ScaledTable<T>> tables_;   // by slot
};

}  // namespace gugo
