// Splits a board's open squares into groups that no clue joins.
#pragma once

#include <span>
#include <vector>

#include "board/board.hpp"
#include "regions/settling.hpp"

namespace gugo {

struct Group {
  std::span<const int> squares;  // rising
  std::span<const int> tallied;  // the board's clues with a state that these squares can change
};

// Whether every clue with a state is small enough to be written out as tallies.
bool tallies_fit(const Board& board);

class Partition {
 public:
  // The groups last until the next call.
  std::span<const Group> split(const Board& board, const Domains& domains);

 private:
  int find(int square);
  int join(int root, int square);

  std::vector<int> parent_;
  std::vector<int> anchors_;  // a square of each clue with a state, or -1
  std::vector<int> open_, group_of_;
  Lists<int> squares_, tallied_;  // by group
  std::vector<Group> groups_;
};

}  // namespace gugo
