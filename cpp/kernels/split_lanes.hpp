// Lanes as several parts that each fit a register. Include lanes.hpp, not this.
//
// Where a register holds 16 bytes, as on ARM, GCC compares wider vectors a number at a time, which
// is several times slower. A compiler with no vectors gets a number for each part.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "support/inlining.hpp"

namespace gugo {

template <class T>
struct PartOf {
#ifdef __GNUC__
  using Type [[gnu::vector_size(16), gnu::aligned(alignof(T))]] = T;
#else
  using Type = T;
#endif
};

template <class T>
struct Split {
  using Part = typename PartOf<T>::Type;
  static constexpr int kCount = 4 * sizeof(double) / sizeof(T);
  static constexpr int kParts = kCount * sizeof(T) / sizeof(Part);

  Split() = default;
  template <class... Numbers>
    requires(sizeof...(Numbers) == kCount)
  GUGO_INLINE Split(Numbers... numbers)
      : Split(std::bit_cast<Split>(std::array<T, kCount>{static_cast<T>(numbers)...})) {}
  GUGO_INLINE T operator[](int lane) const {
    return std::bit_cast<std::array<T, kCount>>(*this)[lane];
  }

  template <class Each>
  static GUGO_INLINE Split by_part(const Each& each) {
    Split lanes;
    GUGO_UNROLL
    for (int k = 0; k < kParts; ++k) lanes.parts[k] = each(k);
    return lanes;
  }
  friend GUGO_INLINE Split operator+(Split left, Split right) {
    return by_part([&](int k) { return left.parts[k] + right.parts[k]; });
  }
  friend GUGO_INLINE Split operator-(Split left, Split right) {
    return by_part([&](int k) { return left.parts[k] - right.parts[k]; });
  }
  friend GUGO_INLINE Split operator*(Split left, Split right) {
    return by_part([&](int k) { return left.parts[k] * right.parts[k]; });
  }
  friend GUGO_INLINE Split operator/(Split left, Split right) {
    return by_part([&](int k) { return left.parts[k] / right.parts[k]; });
  }

  Part parts[kParts];
};
using Lanes = Split<double>;
using FloatLanes = Split<float>;

template <class T>
GUGO_INLINE Split<T> load(const T* from) {
  return Split<T>::by_part(
      [&](int k) { return reinterpret_cast<const typename Split<T>::Part*>(from)[k]; });
}
template <class T>
GUGO_INLINE void store(T* to, Split<T> lanes) {
  GUGO_UNROLL
  for (int k = 0; k < Split<T>::kParts; ++k)
    reinterpret_cast<typename Split<T>::Part*>(to)[k] = lanes.parts[k];
}
template <class T>
GUGO_INLINE Split<T> broadcast(T value) {
  return Split<T>::by_part([&](int /*k*/) { return value - typename Split<T>::Part{}; });
}

template <class V>
GUGO_INLINE V if_greater(V left, V right, V yes, V no) {
  return V::by_part(
      [&](int k) { return left.parts[k] > right.parts[k] ? yes.parts[k] : no.parts[k]; });
}
template <class V>
GUGO_INLINE V greater(V left, V right) {
  return V::by_part(
      [&](int k) { return left.parts[k] > right.parts[k] ? left.parts[k] : right.parts[k]; });
}

template <class T>
GUGO_INLINE Split<T> as_exponent(Split<T> lanes) {
  using Bits =
      typename PartOf<std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>>::Type;
  return Split<T>::by_part([&](int k) {
    const Bits shifted = std::bit_cast<Bits>(lanes.parts[k])
                         << (std::numeric_limits<T>::digits - 1);
    return std::bit_cast<typename Split<T>::Part>(shifted);
  });
}

}  // namespace gugo
