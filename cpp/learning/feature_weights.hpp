// A linear model's weights on the features of a square.
//
// A feature has clues, and each clue a weight and a column. The first C columns are the labels. A
// further column stands for a set of them, such as all that open a span, so that what is learned of
// one is learned of all:
//
//   score(i, b) = sum of value(i, f) * weight(f, k), for f a feature of square i and k a column of
//   b
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace gugo::learning {

// Row r is items[starts[r]] .. items[starts[r + 1] - 1]. The arrays belong to the caller.
struct Rows {
  std::span<const std::int64_t> starts;
  std::span<const std::int32_t> items;

  std::int64_t size() const { return std::ssize(starts) - 1; }
  std::span<const std::int32_t> operator[](std::int64_t row) const {
    return items.subspan(starts[row], starts[row + 1] - starts[row]);
  }
  // Throws InputError unless the rows tile the items, and each item is in least..limit - 1.
  void check(const char* name, std::int64_t least, std::int64_t limit) const;
};

// Each square's features. One of -1 is no feature.
struct Features {
  Rows rows;
  std::span<const float> values;  // One for each item, or none where all are 1.

  float value(std::int64_t item) const { return values.empty() ? 1.0F : values[item]; }
  void check(std::int64_t features) const;
};

// Where the weights go. They lie in the order of `clues.items`.
struct Columns {
  int labels = 0;
  Rows clues;  // By feature: the column of each clue, rising.
  Rows sets;   // By column past the labels: its labels.

  int width() const { return labels + static_cast<int>(sets.size()); }
  void check() const;

  // sums[column] += value * weight, for each of the feature's clues.
  void add(std::int32_t feature, float value, const float* weights, float* sums) const {
    const std::int64_t first = clues.starts[feature];
    const std::int64_t count = clues.starts[feature + 1] - first;
    const float* row = weights + first;
    if (count == width()) {  // A common feature has a clue in every column; this loop vectorises.
      for (std::int64_t k = 0; k < count; ++k) sums[k] += value * row[k];
    } else {
      for (std::int64_t k = 0; k < count; ++k) sums[clues.items[first + k]] += value * row[k];
    }
  }

  // Adds each set's sum to those of its labels.
  void spread(float* sums) const {
    for (std::int64_t set = 0; set < sets.size(); ++set) {
      for (const std::int32_t label : sets[set]) sums[label] += sums[labels + set];
    }
  }

  // The transpose of `spread`: gives each set the total of its labels.
  void collect(float* sums) const {
    for (std::int64_t set = 0; set < sets.size(); ++set) {
      float total = 0;
      for (const std::int32_t label : sets[set]) total += sums[label];
      sums[labels + set] = total;
    }
  }
};

// Fills `scores`, which is (squares, labels). The arguments must have passed their checks.
void score_squares(const Columns& columns, std::span<const float> weights, const Features& features,
                   double* scores);

}  // namespace gugo::learning
