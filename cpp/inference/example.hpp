// A training example: gold labels in, and their log-likelihood and its gradient out.
#pragma once

#include <cstdint>

namespace gugo {

inline constexpr std::int64_t kUnknownLabel = -100;

// One padded sequence, in floats or doubles. Its board has a square for each row of the mask.
template <class T>
struct Example {
  int rows = 0;
  const bool* mask = nullptr;          // (rows); null keeps all
  const std::int64_t* gold = nullptr;  // (rows), or else:
  const bool* allowed = nullptr;       // (rows, labels)
  // The gradient, if wanted. Each holds zeros at first.
  T* scores = nullptr;  // (rows, labels)
  T* tables = nullptr;  // (labels + 2, labels): for neighbouring pairs, the first label, the last
  double value = 0;     // log p(gold); -inf if that breaks a ban; NaN if no exact method fits
};

}  // namespace gugo
