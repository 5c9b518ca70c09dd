// Turns pairs of mentions into clues for the engine.
#pragma once

#include "clues/clue.hpp"

namespace gugo::links {

// A pair's weight for a relation is the sum of `weights` (conditions, relations) over its
// `conditions`. A link scales one table by positive numbers, so each relation gives up to two:
// `tables` (2 * relations, labels, labels) holds the relations, and then the same negated.
// The other arguments are as in `Mentions`.
std::vector<PlacedClue> weighed_links(std::span<const std::int64_t> pairs,
                                      std::span<const std::int32_t> conditions,
                                      const ArrayView& weights, const ArrayView& tables);

}  // namespace gugo::links
