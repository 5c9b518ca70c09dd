#include "learning/feature_weights.hpp"

#include <algorithm>
#include <vector>

#include "support/errors.hpp"

namespace gugo::learning {

void Rows::check(const char* name, std::int64_t least, std::int64_t limit) const {
  if (starts.empty() || starts.front() != 0 || starts.back() != std::ssize(items) ||
      !std::ranges::is_sorted(starts)) {
    throw InputError(text(name, ": starts must rise from 0 to the number of items"));
  }
  for (const std::int32_t item : items) {
    if (item < least || item >= limit) {
      throw InputError(text(name, ": ", item, " is not in ", least, "..", limit - 1));
    }
  }
}

void Features::check(std::int64_t features) const {
  rows.check("features", -1, features);
  if (!values.empty() && values.size() != rows.items.size()) {
    throw InputError("values: give one for each feature, or none");
  }
}

void Columns::check() const {
  constexpr int kMostColumns = 32768;  // So that a pair of labels fits 32 bits.
  if (labels < 1 || labels + sets.size() > kMostColumns) {
    throw InputError(text("labels: ", labels, " is not in 1..", kMostColumns));
  }
  sets.check("sets", 0, labels);
  clues.check("clues", 0, width());
}

void score_squares(const Columns& columns, std::span<const float> weights, const Features& features,
                   double* scores) {
  std::vector<float> sums(columns.padded_width());
  vectorized([&] {
    const Rows& rows = features.rows;
    for (std::int64_t square = 0; square < rows.size(); ++square) {
      std::ranges::fill(sums, 0.0F);
      if (square + 2 < rows.size()) {
        columns.fetch_ahead(rows[square + 1], rows[square + 2], weights.data());
      }
      for (auto k = rows.starts[square]; k < rows.starts[square + 1]; ++k) {
        if (rows.items[k] < 0) continue;
        columns.add(rows.items[k], features.value(k), weights.data(), sums.data());
      }
      columns.spread(sums.data());
      std::copy_n(sums.begin(), columns.labels, scores + square * columns.labels);
    }
  });
}

}  // namespace gugo::learning
