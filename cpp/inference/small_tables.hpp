// Arithmetic on the rows of tables, padded or not.
#pragma once

#include <vector>

#include "kernels/unpadded.hpp"

namespace gugo {

inline double dot(const double* left, const double* right, std::size_t count) {
  return sum_over(count, [&](const auto& at) { return at(left) * at(right); });
}

inline void add_scaled(const double* from, double weight, std::size_t count, double* to) {
  fill_row(to, count, [&](const auto& at) { return at(to) + at(weight) * at(from); });
}

inline void set_identity(int size, std::vector<double>& table) {
  table.assign(static_cast<std::size_t>(size) * size, 0.0);
  for (int k = 0; k < size; ++k) table[k * size + k] = 1;
}

}  // namespace gugo
