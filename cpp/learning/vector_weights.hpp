// A linear model's weights on dense features, such as the vectors of a word and its neighbours.
//
// A square's input x(i) is a few blocks end to end, and each block is the start of a row of one
// table. So a word's vector is held once, however often the word occurs.
//
//   score(i, b) = x(i) . weights[b]
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>

#include "kernels/lanes.hpp"

namespace gugo::learning {

// The arrays belong to the caller. With no blocks there are no dense features.
struct Vectors {
  std::span<const float> table;  // (rows, width)
  int width = 0;
  std::span<const std::int32_t> sizes;  // By block; each is a whole number of lanes.
  std::span<const std::int32_t> rows;   // (squares, blocks)

  int size() const { return std::reduce(sizes.begin(), sizes.end()); }
  void check(std::int64_t squares) const;  // Throws InputError if the parts disagree.

  // Writes x(square).
  GUGO_INLINE void gather(std::int64_t square, float* input) const {
    const std::int32_t* row = rows.data() + square * std::ssize(sizes);
    for (const std::int32_t size : sizes) {
      input = std::copy_n(&table[std::int64_t{*row++} * width], size, input);
    }
  }
};

// scores[b] += input . weights[b], where `size` is a whole number of lanes and the rows of
// `weights` are `stride` apart. Four labels go together, so that their additions overlap.
GUGO_INLINE void add_products(const float* input, int size, const float* weights, int stride,
                              int labels, float* scores) {
  for (int b = 0; b < labels; b += 4) {
    const auto row = [&](int k) { return weights + std::min(b + k, labels - 1) * stride; };
    const float* rows[] = {row(0), row(1), row(2), row(3)};
    FloatLanes sums[] = {broadcast(0.0F), broadcast(0.0F), broadcast(0.0F), broadcast(0.0F)};
    for (int d = 0; d < size; d += kLanesOf<float>) {
      const FloatLanes x = load(input + d);
      GUGO_UNROLL
      for (int k = 0; k < 4; ++k) sums[k] = sums[k] + x * load(rows[k] + d);
    }
    GUGO_UNROLL
    for (int k = 0; k < 4; ++k) {
      if (b + k < labels) scores[b + k] += total(sums[k]);
    }
  }
}

// to += factor * from, where `size` is a whole number of lanes.
GUGO_INLINE void add_scaled(float factor, const float* from, int size, float* to) {
  for (int d = 0; d < size; d += kLanesOf<float>) {
    store(to + d, load(to + d) + broadcast(factor) * load(from + d));
  }
}

// Fills `scores`, which is (squares, labels), from `weights`, which is (labels, vectors.size()).
void score_vectors(const Vectors& vectors, std::int64_t squares, const float* weights, int labels,
                   double* scores);

}  // namespace gugo::learning
