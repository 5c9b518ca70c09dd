// The max-plus kernels under every dynamic program here. Call them inside `vectorized`.
#pragma once

#include "kernels/lanes.hpp"

namespace gugo {

template <int kBlocks, bool kSkipBans, class Finish>
GUGO_INLINE void max_plus_blocks(const double* in, int count, const double* table, int stride,
                                 int column, const Finish& finish) {
  Lanes best[kBlocks];
  table += column;
  for (int block = 0; block < kBlocks; ++block) {
    best[block] = splat(in[0]) + load(table + block * kLanes);
  }
  for (int row = 1; row < count; ++row) {
    table += stride;
    if (kSkipBans && in[row] == kBan) continue;
    const Lanes from = splat(in[row]);
    for (int block = 0; block < kBlocks; ++block) {
      best[block] = greater(best[block], from + load(table + block * kLanes));
    }
  }
  for (int block = 0; block < kBlocks; ++block) finish(column + block * kLanes, best[block]);
}

// Calls finish(b, lanes b..b+3 of the max over a < count of in[a] + table[a * stride + b]).
// `finish` must not write to `in`.
template <class Finish>
GUGO_INLINE void max_plus(const double* in, int count, const double* table, int stride,
                          const Finish& finish) {
  constexpr int kWide = 6;
  int column = 0;
  for (; stride - column >= kWide * kLanes; column += kWide * kLanes) {
    max_plus_blocks<kWide, true>(in, count, table, stride, column, finish);
  }
  switch ((stride - column) / kLanes) {
    case 1:
      return max_plus_blocks<1, false>(in, count, table, stride, column, finish);
    case 2:
      return max_plus_blocks<2, false>(in, count, table, stride, column, finish);
    case 3:
      return max_plus_blocks<3, false>(in, count, table, stride, column, finish);
    case 4:
      return max_plus_blocks<4, false>(in, count, table, stride, column, finish);
    case 5:
      return max_plus_blocks<5, false>(in, count, table, stride, column, finish);
    default:
      return;
  }
}

GUGO_INLINE double row_max(const double* row, int stride) {
  Lanes best = load(row);
  for (int at = kLanes; at < stride; at += kLanes) best = greater(best, load(row + at));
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
