// Loops over rows of any length: four entries at a time, and then one at a time.
//
// Each takes entry(at), in which at(row) is the row's entries at that place, and at(number) is as
// many copies of the number.
#pragma once

#include <numeric>

#include "kernels/lanes.hpp"

namespace gugo {

struct FourAt {
  std::size_t place;

  GUGO_INLINE Lanes operator()(const double* row) const { return load(row + place); }
  GUGO_INLINE Lanes operator()(double number) const { return splat(number); }
  GUGO_INLINE static Lanes greater(Lanes left, Lanes right) { return gugo::greater(left, right); }
};

struct OneAt {
  std::size_t place;

  double operator()(const double* row) const { return row[place]; }
  double operator()(double number) const { return number; }
  static double greater(double left, double right) { return left > right ? left : right; }
};

// `out` may be one of the rows that are read.
template <class Entry>
GUGO_INLINE void fill_row(double* out, std::size_t count, const Entry& entry) {
  std::size_t k = 0;
  for (; k + kLanes <= count; k += kLanes) store(out + k, entry(FourAt{k}));
  for (; k < count; ++k) out[k] = entry(OneAt{k});
}

template <class Entry>
GUGO_INLINE double sum_over(std::size_t count, const Entry& entry) {
  Lanes lanes = splat(0);
  std::size_t k = 0;
  for (; k + kLanes <= count; k += kLanes) lanes = lanes + entry(FourAt{k});
  double sum = total(lanes);
  for (; k < count; ++k) sum += entry(OneAt{k});
  return sum;
}

// Of entries that are at least 0.
GUGO_INLINE double greatest_of(const double* row, std::size_t count) {
  Lanes lanes = splat(0);
  std::size_t k = 0;
  for (; k + kLanes <= count; k += kLanes) lanes = greater(lanes, load(row + k));
  return std::accumulate(row + k, row + count, greatest(lanes), OneAt::greater);
}

}  // namespace gugo
