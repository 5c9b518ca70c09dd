// One square of a chain's backward pass, in probabilities, as both pruned sums make it.
#pragma once

#include "kernels/max_plus.hpp"

namespace gugo {

// The row was divided by exp(top) and then by `sum`.
struct AheadScale {
  double top, sum;
};

// ahead = exp(scores) beta, scaled to a sum of 1. It is of no use if the sum was 0.
GUGO_INLINE AheadScale fill_ahead(const double* scores, const double* beta, int stride,
                                  double* ahead) {
  const double top = row_max(scores, stride);
  Lanes sum = splat(0);
  for (int lane = 0; lane < stride; lane += kLanes) {
    store(ahead + lane, exp_or_zero<double>(load(scores + lane) - splat(top)) * load(beta + lane));
    sum = sum + load(ahead + lane);
  }
  const Lanes scale = splat(1 / total(sum));
  for (int lane = 0; lane < stride; lane += kLanes) store(ahead + lane, load(ahead + lane) * scale);
  return {top, total(sum)};
}

}  // namespace gugo
