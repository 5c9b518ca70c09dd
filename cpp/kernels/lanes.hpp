// Four doubles at a time. Code written with these is compiled twice by `vectorized`, for AVX2 and
// for any processor. It adds, multiplies and compares in one order, so both give the same bits.
//
// A row of scores is padded with -inf to a whole number of lanes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <utility>
#include <vector>

#include "kernels/dispatch.hpp"
#include "support/limits.hpp"
#include "support/pages.hpp"

namespace gugo {

inline constexpr int kLanes = 4;
constexpr int padded(int count) { return (count + kLanes - 1) / kLanes * kLanes; }

#if defined(__GNUC__) || defined(__clang__)
#define GUGO_INLINE inline __attribute__((always_inline))
using Lanes = double __attribute__((vector_size(kLanes * sizeof(double))));

// Lane by lane: left > right ? yes : no.
GUGO_INLINE Lanes if_greater(Lanes left, Lanes right, Lanes yes, Lanes no) {
  return left > right ? yes : no;
}
GUGO_INLINE Lanes greater(Lanes left, Lanes right) { return left > right ? left : right; }

GUGO_INLINE void prefetch(const void* memory) { __builtin_prefetch(memory); }
#else
#define GUGO_INLINE inline
struct Lanes : std::array<double, kLanes> {};

template <class Each>
Lanes by_lane(Each each) {
  return {each(0), each(1), each(2), each(3)};
}
inline Lanes operator+(Lanes left, Lanes right) {
  return by_lane([&](int k) { return left[k] + right[k]; });
}
inline Lanes operator-(Lanes left, Lanes right) {
  return by_lane([&](int k) { return left[k] - right[k]; });
}
inline Lanes operator*(Lanes left, Lanes right) {
  return by_lane([&](int k) { return left[k] * right[k]; });
}
inline Lanes if_greater(Lanes left, Lanes right, Lanes yes, Lanes no) {
  return by_lane([&](int k) { return left[k] > right[k] ? yes[k] : no[k]; });
}
inline Lanes greater(Lanes left, Lanes right) { return if_greater(left, right, left, right); }
inline void prefetch(const void* /*memory*/) {}
#endif

// For a pass that walks down through memory, which the processor does not foresee as well.
GUGO_INLINE void prefetch_below(const double* row) {
  constexpr std::uintptr_t kDistance = 2048;
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(row) - kDistance;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie before the array.
  const auto* below = reinterpret_cast<const char*>(address);
  prefetch(below);
  prefetch(below + 64);
}

GUGO_INLINE Lanes splat(double value) { return Lanes{value, value, value, value}; }

GUGO_INLINE Lanes load(const double* from) {
  Lanes lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

GUGO_INLINE void store(double* to, Lanes lanes) {
  // Lane by lane, since a memcpy may alias anything and would force every pointer to be reloaded.
  for (int k = 0; k < kLanes; ++k) to[k] = lanes[k];
}

GUGO_INLINE double greatest(Lanes lanes) {
  lanes = greater(lanes, Lanes{lanes[2], lanes[3], lanes[0], lanes[1]});
  return greater(lanes, Lanes{lanes[1], lanes[0], lanes[3], lanes[2]})[0];
}

GUGO_INLINE double total(Lanes lanes) { return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]); }

#ifdef GUGO_AVX2
template <class Body>
GUGO_AVX2 __attribute__((flatten)) auto with_avx2(const Body& body) {
  return body();
}
#endif

template <class Body>
auto vectorized(const Body& body) {
#ifdef GUGO_AVX2
  if (use_avx2()) return with_avx2(body);
#endif
  return body();
}

// Aligns to a cache line, and leaves new elements unwritten so that `resize` costs nothing.
template <class T>
struct RawAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{64};

  RawAllocator() = default;
  template <class Other>
  explicit RawAllocator(const RawAllocator<Other>& /*other*/) {}
  T* allocate(std::size_t count) {
    void* memory = ::operator new(count * sizeof(T), kAlignment);
    prefer_huge_pages(memory, count * sizeof(T));
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t /*count*/) { ::operator delete(memory, kAlignment); }
  void construct(T* /*at*/) {}
  bool operator==(const RawAllocator&) const = default;
};

using Values = std::vector<double, RawAllocator<double>>;

// Unlike assignment between vectors with this allocator, a plain memory copy.
inline void copy_values(const Values& from, Values& to) {
  to.resize(from.size());
  std::copy(from.begin(), from.end(), to.begin());
}

}  // namespace gugo
