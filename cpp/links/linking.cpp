#include "links/linking.hpp"

#include <cmath>

#include "links/mentions.hpp"
#include "support/errors.hpp"

namespace gugo::links {

std::vector<PlacedClue> weighed_links(std::span<const std::int64_t> pairs,
                                      std::span<const std::int32_t> conditions,
                                      const ArrayView& weights, const ArrayView& tables) {
  constexpr double kLeastWeight = 1e-6;
  const std::size_t count = pairs.size() / 2;
  const auto is_unknown = [&](int row) { return std::cmp_greater_equal(row, weights.shape[0]); };
  if (weights.shape.size() != 2 || tables.shape.size() != 3 ||
      tables.shape[0] != 2 * weights.shape[1] || conditions.size() != count * kMostRows ||
      std::ranges::any_of(conditions, is_unknown)) {
    throw InputError("the pairs, conditions, weights and tables do not fit each other");
  }
  const std::size_t relations = weights.shape[1];
  std::vector<double> sums(count * relations);
  for (std::size_t k = 0; k < conditions.size(); ++k) {
    for (std::size_t relation = 0; conditions[k] >= 0 && relation < relations; ++relation) {
      sums[k / kMostRows * relations + relation] +=
          weights.data[conditions[k] * relations + relation];
    }
  }
  std::vector<PlacedClue> links;
  std::vector<std::int64_t> ends;
  std::vector<double> scales;
  for (std::size_t table = 0; table < 2 * relations; ++table) {
    ends.clear();
    scales.clear();
    for (std::size_t k = 0; k < count; ++k) {
      const double scale = (table < relations ? 1 : -1) * sums[k * relations + table % relations];
      if (scale <= kLeastWeight) continue;
      ends.insert(ends.end(), {pairs[2 * k], pairs[2 * k + 1]});
      scales.push_back(scale);
    }
    if (scales.empty()) continue;
    const ArrayView own{tables.data + table * tables.shape[1] * tables.shape[2],
                        {tables.shape[1], tables.shape[2]}};
    links.push_back(make_link(ends, own, ArrayView{scales.data(), {scales.size()}}));
  }
  return links;
}

}  // namespace gugo::links
