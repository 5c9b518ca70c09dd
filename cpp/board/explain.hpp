// The score of a labeling, term by term.
#pragma once

#include <vector>

#include "board/builder.hpp"

namespace gugo {

struct Triggered {
  static constexpr int kPrior = -1;

  int clue;  // its place among the problem's clues
  std::vector<int> squares;
  double weight;
};

// Throws InputError unless `labels` is one known label for each square.
LabelSequence checked_labels(const Priors& priors, std::span<const std::int64_t> labels);

// Each square's prior, then each use of a clue that adds something other than 0.
std::vector<Triggered> explain(const Problem& problem, const LabelSequence& labels);

}  // namespace gugo
