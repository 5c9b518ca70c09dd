// Candidate spans with their scores, as a caller gives them.
#pragma once

#include <cstdint>
#include <span>

#include "support/limits.hpp"

namespace gugo {

// The arrays belong to the caller.
struct SpanRows {
  int size() const { return static_cast<int>(scores.size()); }
  // These three need `check`.
  int start(std::size_t row) const { return static_cast<int>(spans[3 * row]); }
  int stop(std::size_t row) const { return static_cast<int>(spans[3 * row + 1]); }
  int type(std::size_t row) const { return static_cast<int>(spans[3 * row + 2]); }

  // Throws InputError, which names the first bad row.
  void check(std::int64_t squares, std::int64_t types) const;

  std::span<const std::int64_t> spans;  // (rows, 3): start, stop and type
  std::span<const double> scores;       // (rows)
};

}  // namespace gugo
