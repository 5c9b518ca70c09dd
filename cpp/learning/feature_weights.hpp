// A linear model's weights on the features of a square.
//
// A feature has clues, and each clue a weight and a column. The first C columns are the labels. A
// further column stands for a set of them, such as all that open a span, so that what is learned of
// one is learned of all:
//
//   score(i, b) = sum of value(i, f) * weight(f, k), for f a feature of square i and k a column of
//   b
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "kernels/lanes.hpp"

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

  int padded_width() const { return padded_for<float>(width()); }

  // Whether the feature has a clue in every column, as a common one does, and its weights may be
  // read in whole vectors, which run on into the next feature's.
  bool is_full(std::int32_t feature) const {
    const std::int64_t first = clues.starts[feature];
    return clues.starts[feature + 1] - first == width() &&
           first + padded_width() <= std::ssize(clues.items);
  }

  // sums[column] += value * weight, for each of the feature's clues. It may spoil their padding.
  GUGO_INLINE void add(std::int32_t feature, float value, const float* weights, float* sums) const {
    const std::int64_t first = clues.starts[feature];
    if (is_full(feature)) {
      for (int k = 0, end = width(); k < end; k += kLanesOf<float>) {
        store(sums + k, load(sums + k) + broadcast(value) * load(weights + first + k));
      }
    } else {
      for (auto k = first; k < clues.starts[feature + 1]; ++k)
        sums[clues.items[k]] += value * weights[k];
    }
  }

  // Rare features' weights are far apart in memory. This asks for those of the next square, and for
  // where those of the one after it lie.
  GUGO_INLINE void fetch_ahead(std::span<const std::int32_t> next,
                               std::span<const std::int32_t> later, const float* weights) const {
    for (const std::int32_t feature : later) prefetch(&clues.starts[std::max(feature, 0)]);
    for (const std::int32_t feature : next) {
      const std::int64_t first = clues.starts[std::max(feature, 0)];
      prefetch(weights + first);
      prefetch(clues.items.data() + first);
    }
  }

  // Adds each set's sum to those of its labels.
  void spread(float* sums) const {
    for (std::int64_t set = 0; set < sets.size(); ++set) {
      const float sum = sums[labels + set];
      for (const std::int32_t label : sets[set]) sums[label] += sum;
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
