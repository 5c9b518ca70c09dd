// How heavily a board's counts weigh on it, which decides the search that takes them first.
//
// Counts in different stretches do not multiply each other's states, so each measure is that of
// the square under the most.
#pragma once

#include <span>

#include "board/board.hpp"

namespace gugo {

// Counts with states of up to this many bits are few enough to list: beside factors, in tallies,
// and else in the lattice. Measured on forms, citations, documents and frustrated boards.
inline constexpr int kTalliedBits = 3;
inline constexpr int kListedBits = 16;
// Past this many, listing finds nothing that prices did not.
inline constexpr int kHopelessBits = 32;

bool has_counts(const Board& board);

// Whether it has no other long-range clue, and so few counts that they fit one key of the lattice:
// those are quicker to price together than to add one by one.
bool is_priced_at_once(const Board& board);

// The bits that one square's state of all counts takes.
int bits_of_counts(const Board& board);

// Whether the counts are too many for the lattice, and hopeless or far from met by these labels.
// Then narrow beams over the lattice prove nothing, and adding the counts one by one only repeats
// the search.
bool is_crowded(const Board& board, std::span<const int> labels);

}  // namespace gugo
