#include "learning/vector_weights.hpp"

#include <vector>

#include "support/errors.hpp"

namespace gugo::learning {

void Vectors::check(std::int64_t squares) const {
  for (const std::int32_t size : sizes) {
    if (size < 1 || size > width || size % kLanesOf<float> != 0) {
      throw InputError(text("vectors: a block's size is a multiple of ", kLanesOf<float>,
                            " up to the table's width, and ", size, " is not"));
    }
  }
  if (std::ssize(rows) != squares * std::ssize(sizes)) {
    throw InputError(text("vectors: give a row for each block of ", squares, " squares"));
  }
  for (const std::int64_t row : rows) {
    if (row < 0 || (row + 1) * width > std::ssize(table)) {
      throw InputError(text("vectors: the table has no row ", row));
    }
  }
}

void score_vectors(const Vectors& vectors, std::int64_t squares, const float* weights, int labels,
                   double* scores) {
  const int size = vectors.size();
  std::vector<float> input(size);
  std::vector<float> sums(labels);
  vectorized([&] {
    for (std::int64_t square = 0; square < squares; ++square) {
      vectors.gather(square, input.data());
      std::ranges::fill(sums, 0.0F);
      add_products(input.data(), size, weights, size, labels, sums.data());
      std::ranges::copy(sums, scores + square * labels);
    }
  });
}

}  // namespace gugo::learning
