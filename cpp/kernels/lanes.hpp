// Four doubles, or eight floats, at a time. Code written with these is compiled twice by
// `vectorized`, for AVX2 and for any processor. It adds, multiplies and compares in one order, so
// both give the same bits.
//
// A row of scores is padded with -inf to a whole number of lanes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/dispatch.hpp"
#include "support/inlining.hpp"
#include "support/limits.hpp"
#include "support/pages.hpp"

#if (defined(GUGO_AVX2) || defined(__clang__)) && !defined(GUGO_SPLIT_LANES)
#include "kernels/whole_lanes.hpp"
#else
#include "kernels/split_lanes.hpp"
#endif

namespace gugo {

inline constexpr int kLanes = 4;
constexpr int padded(int count) { return (count + kLanes - 1) / kLanes * kLanes; }

#ifdef __GNUC__
GUGO_INLINE void prefetch(const void* memory) { __builtin_prefetch(memory); }
#else
inline void prefetch(const void* /*memory*/) {}
#endif

template <class T>
inline constexpr int kLanesOf = sizeof(Lanes) / sizeof(T);
template <class T>
constexpr int padded_for(int count) {
  return (count + kLanesOf<T> - 1) / kLanesOf<T> * kLanesOf<T>;
}

// For a pass that walks down through memory, which the processor does not foresee as well.
GUGO_INLINE void prefetch_below(const void* row) {
  constexpr std::uintptr_t kDistance = 2048;
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(row) - kDistance;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie before the array.
  const auto* below = reinterpret_cast<const char*>(address);
  prefetch(below);
  prefetch(below + 64);
}

GUGO_INLINE Lanes splat(double value) { return broadcast(value); }

template <class At>
GUGO_INLINE Lanes by_lane(const At& at) {
  return Lanes{at(0), at(1), at(2), at(3)};
}

GUGO_INLINE double greatest(Lanes lanes) {
  lanes = greater(lanes, Lanes{lanes[2], lanes[3], lanes[0], lanes[1]});
  return greater(lanes, Lanes{lanes[1], lanes[0], lanes[3], lanes[2]})[0];
}

GUGO_INLINE double total(Lanes lanes) { return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]); }

// Combines all eight lanes, in three halvings.
template <class Combine>
GUGO_INLINE float fold(FloatLanes x, const Combine& combine) {
  x = combine(x, FloatLanes{x[4], x[5], x[6], x[7], x[0], x[1], x[2], x[3]});
  x = combine(x, FloatLanes{x[2], x[3], x[0], x[1], x[6], x[7], x[4], x[5]});
  return combine(x, FloatLanes{x[1], x[0], x[3], x[2], x[5], x[4], x[7], x[6]})[0];
}
GUGO_INLINE float greatest(FloatLanes lanes) {
  return fold(lanes, [](FloatLanes left, FloatLanes right) { return greater(left, right); });
}
GUGO_INLINE float total(FloatLanes lanes) {
  return fold(lanes, [](FloatLanes left, FloatLanes right) { return left + right; });
}

#ifdef GUGO_AVX2
template <class Body>
GUGO_AVX2 GUGO_APART __attribute__((flatten)) auto with_avx2(const Body& body) {
  return body();
}
template <class Body>
GUGO_APART auto without_avx2(const Body& body) {
  return body();
}
#endif

template <class Body>
auto vectorized(const Body& body) {
#ifdef GUGO_AVX2
  return use_avx2() ? with_avx2(body) : without_avx2(body);
#else
  return body();
#endif
}

// Aligns to a cache line, and leaves new elements unwritten so that `resize` costs nothing.
template <class T>
struct RawAllocator {
  using value_type = T;

  RawAllocator() = default;
  template <class Other>
  explicit RawAllocator(const RawAllocator<Other>& /*other*/) {}
  T* allocate(std::size_t count) { return static_cast<T*>(allocate_aligned(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) { free_aligned(memory, count * sizeof(T)); }
  void construct(T* /*at*/) {}
  bool operator==(const RawAllocator&) const = default;
};

template <class T>
using AlignedVector = std::vector<T, RawAllocator<T>>;
using AlignedScores = AlignedVector<double>;

// Unlike assignment between vectors with this allocator, a plain memory copy.
inline void copy_scores(const AlignedScores& from, AlignedScores& to) {
  to.resize(from.size());
  std::copy(from.begin(), from.end(), to.begin());
}

}  // namespace gugo
