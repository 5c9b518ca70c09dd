// Sums the clues on each pair of neighbours into one table.
//
// Edges that got the same clues share a table, and a table is kept from one board to the next for
// as long as its clues stay the same, so a batch sums its shared clues once.
#pragma once

#include <vector>

#include "board/board.hpp"
#include "support/deadline.hpp"

namespace gugo {

class EdgeTables {
 public:
  struct Part {
    const Clue* clue = nullptr;
    std::uint64_t serial = 0;
    const double* table = nullptr;  // null for a Pattern
    double weight = 0;
    bool transposed = false;

    bool operator==(const Part&) const = default;
  };

  void reset(int edges);

  // Adds `part` to the edges from `begin` to `end`.
  void add(int begin, int end, const Part& part) {
    for (int edge = begin; edge < end;) {
      const int from = node_of_[edge];
      const int to = extend(from, part);
      for (; edge < end && node_of_[edge] == from; ++edge) node_of_[edge] = to;
    }
  }

  // Fills the board's edges. They last until the next call.
  void finish(Board& board, Deadline& deadline);

 private:
  // A list of parts, as a node of a trie.
  struct Node {
    Part part;
    int parent = -1;
    int last_child = -1;
    int sum = -1;
  };
  struct Sum {
    std::vector<Part> parts;
    PairTable table;
  };

  int extend(int node, const Part& part);
  void build(int node, int labels, Sum& sum, Deadline& deadline);

  std::vector<int> node_of_;
  std::vector<Node> nodes_;
  std::vector<int> wanted_;
  std::vector<Part> parts_;
  std::vector<Sum> sums_;
};

}  // namespace gugo
