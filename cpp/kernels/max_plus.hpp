// Maxima over padded rows of scores. Call them inside `vectorized`.
#pragma once

#include "kernels/semirings.hpp"

namespace gugo {

// Calls finish(b, lanes b..b+3 of the max over a < count of in[a] + table[a * stride + b]).
// `finish` must not write to `in`.
template <class Finish>
GUGO_INLINE void max_plus(const double* in, int count, const double* table, int stride,
                          const Finish& finish) {
  MaxPlus::multiply(in, count, table, stride, finish);
}

template <class T>
GUGO_INLINE T row_max(const T* row, int stride) {
  auto best = load(row);
  for (int at = kLanesOf<T>; at < stride; at += kLanesOf<T>) best = greater(best, load(row + at));
  return greatest(best);
}

// How many entries are not banned.
GUGO_INLINE int row_size(const double* row, int stride) {
  Lanes count = splat(0);
  for (int at = 0; at < stride; at += kLanes) {
    count = count + if_greater(load(row + at), splat(kBan), splat(1), splat(0));
  }
  return static_cast<int>(total(count));
}

// The first place where `lanes_at` is greatest, found without a branch.
template <class LanesAt>
GUGO_INLINE int first_greatest(int stride, const LanesAt& lanes_at) {
  Lanes place{0, -1, -2, -3};  // negated, so that the first is the greatest
  Lanes best = lanes_at(0);
  Lanes where = place;
  for (int at = kLanes; at < stride; at += kLanes) {
    const Lanes lanes = lanes_at(at);
    place = place - splat(kLanes);
    where = if_greater(lanes, best, place, where);
    best = greater(best, lanes);
  }
  return -static_cast<int>(greatest(if_greater(splat(greatest(best)), best, splat(kBan), where)));
}

GUGO_INLINE int arg_max(const double* row, int stride) {
  return first_greatest(stride, [&](int at) { return load(row + at); });
}

GUGO_INLINE int arg_max_sum(const double* left, const double* right, int stride) {
  return first_greatest(stride, [&](int at) { return load(left + at) + load(right + at); });
}

}  // namespace gugo
