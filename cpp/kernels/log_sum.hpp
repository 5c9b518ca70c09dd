// Sums of probabilities that are held as logarithms.
#pragma once

#include <algorithm>
#include <cmath>

#include "support/limits.hpp"

namespace gugo {

inline double log_add(double left, double right) {
  const double top = std::max(left, right);
  return top == kBan ? kBan : top + std::log1p(std::exp(std::min(left, right) - top));
}

// The log of the sum over k < count of exp(term(k)).
template <class Term>
double log_sum(int count, const Term& term) {
  double top = kBan;
  for (int k = 0; k < count; ++k) top = std::max(top, term(k));
  if (top == kBan) return kBan;
  double sum = 0;
  for (int k = 0; k < count; ++k) sum += std::exp(term(k) - top);
  return top + std::log(sum);
}

// Turns log-weights, not all banned, into probabilities.
inline void softmax(double* row, int count) {
  const double top = *std::max_element(row, row + count);
  double sum = 0;
  for (int k = 0; k < count; ++k) sum += row[k] = std::exp(row[k] - top);
  for (int k = 0; k < count; ++k) row[k] /= sum;
}

}  // namespace gugo
