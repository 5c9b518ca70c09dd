// Arithmetic on the few, unpadded numbers of a gap's tables.
#pragma once

#include <numeric>
#include <vector>

namespace gugo {

inline double dot(const double* left, const double* right, int count) {
  return std::inner_product(left, left + count, right, 0.0);
}

inline void add_scaled(const double* from, double weight, int count, double* to) {
  for (int k = 0; k < count; ++k) to[k] += weight * from[k];
}

inline void set_identity(int size, std::vector<double>& table) {
  table.assign(static_cast<std::size_t>(size) * size, 0.0);
  for (int k = 0; k < size; ++k) table[k * size + k] = 1;
}

}  // namespace gugo
