// The stated limits. Input past one is refused before anything is allocated for it.
#pragma once

#include <cstddef>
#include <limits>

namespace gugo {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kBan = -kInfinity;

inline constexpr std::size_t kMaxSquares = 10'000'000;
inline constexpr std::size_t kMaxLabels = 4096;
inline constexpr std::size_t kMaxCells = 1'000'000'000;  // squares times labels
inline constexpr std::size_t kMaxTableEntries = std::size_t{1} << 28;
inline constexpr std::size_t kMaxArcs = std::size_t{1} << 26;     // of one automaton
inline constexpr std::size_t kMaxTouches = std::size_t{1} << 27;  // of squares, by off-chain clues
inline constexpr std::size_t kMaxTreeBytes = std::size_t{256} << 20;

// Keeps every sum of scores, and every weighted one, far from overflow.
inline constexpr double kMaxMagnitude = 1e100;

inline bool is_score(double value) {
  return value <= kMaxMagnitude && (value >= -kMaxMagnitude || value == kBan);
}

// Why `value` fails `is_score`, and the mend.
inline const char* score_fault(double value) {
  if (value != value) return "is NaN; give a number, or -inf for a ban";
  if (value == kInfinity) return "is +inf; to force a label, ban the others or use Pin";
  return "is beyond 1e100 in size; scale it down, or use -inf for a ban";
}

}  // namespace gugo
