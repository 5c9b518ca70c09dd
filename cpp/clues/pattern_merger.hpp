// Sums Patterns that lie on the same squares into one table, which is far cheaper to search.
#pragma once

#include <map>
#include <vector>

#include "clues/clue.hpp"

namespace gugo {

class PatternMerger {
 public:
  static bool takes(const Clue& clue) {
    return clue.kind == Clue::Kind::kPattern && clue.everywhere && !clue.fits_chain();
  }

  // Replaces groups among `patterns` by tables, which last until the next call.
  void merge(std::vector<PlacedClue>& patterns, int labels);

 private:
  PlacedClue table_of(std::span<const PlacedClue> group, int labels);

  std::map<std::vector<std::uint64_t>, PlacedClue> made_;  // by the labels and the group's serials
  std::vector<PlacedClue> merged_;
};

}  // namespace gugo
