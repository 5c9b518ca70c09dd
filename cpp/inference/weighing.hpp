// What is asked about a labeling of one board, and what is found. weigher.hpp does the finding.
#pragma once

#include <vector>

#include "board/board.hpp"

namespace gugo {

struct Weighing {
  struct Rival {
    LabelSequence labels;
    double probability;
  };
  struct Sequence {
    double probability = 0;
    bool exact = true;          // all of its numbers, to `kExactWithin`
    std::vector<double> spans;  // of the labeling's spans, in order
    std::vector<Rival> rivals;  // likeliest first
  };

  LabelSequence labels;
  std::vector<int> starts;      // of the sequences, none empty, and the board's end
  std::vector<int> breaks;      // the same for the stretches that no span leaves
  std::size_t rivals = 0;       // for each sequence
  double* fragments = nullptr;  // the caller's: the probability of each square's label
  double* table = nullptr;      // the caller's, if wanted: (squares, labels)
  std::vector<Sequence> sequences;
};

}  // namespace gugo
