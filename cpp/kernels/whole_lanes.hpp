// Lanes as the compiler's own vectors of 32 bytes. Include lanes.hpp, not this.
#pragma once

#include <cstdint>

#include "support/inlining.hpp"

namespace gugo {

using Lanes = double __attribute__((vector_size(4 * sizeof(double))));
using FloatLanes = float __attribute__((vector_size(sizeof(Lanes))));

// Unlike a memcpy, these alias only their own type, so a store does not reload every pointer.
using UnalignedLanes = double __attribute__((vector_size(sizeof(Lanes)), aligned(alignof(double))));
using UnalignedFloats = float __attribute__((vector_size(sizeof(Lanes)), aligned(alignof(float))));
GUGO_INLINE Lanes load(const double* from) {
  return *reinterpret_cast<const UnalignedLanes*>(from);
}
GUGO_INLINE FloatLanes load(const float* from) {
  return *reinterpret_cast<const UnalignedFloats*>(from);
}
GUGO_INLINE void store(double* to, Lanes lanes) { *reinterpret_cast<UnalignedLanes*>(to) = lanes; }
GUGO_INLINE void store(float* to, FloatLanes lanes) {
  *reinterpret_cast<UnalignedFloats*>(to) = lanes;
}

template <class T>
GUGO_INLINE auto broadcast(T value) {
#ifdef __clang__
  return value - decltype(load(&value)){};
#else
  // GCC builds a braced vector lane by lane, and a shuffle costs the sweeps a register. It turns
  // this loop, if left rolled, into one instruction.
  T copies[sizeof(Lanes) / sizeof(T)];
#pragma GCC unroll 0
  for (unsigned lane = 0; lane < sizeof(Lanes) / sizeof(T); ++lane) copies[lane] = value;
  return load(copies);
#endif
}

// Lane by lane: left > right ? yes : no.
template <class V>
GUGO_INLINE V if_greater(V left, V right, V yes, V no) {
  return left > right ? yes : no;
}
template <class V>
GUGO_INLINE V greater(V left, V right) {
  return left > right ? left : right;
}

// Moves the low bits of each lane's mantissa into its exponent.
GUGO_INLINE Lanes as_exponent(Lanes lanes) {
  using Bits = std::uint64_t __attribute__((vector_size(sizeof(Lanes))));
  return reinterpret_cast<Lanes>(reinterpret_cast<Bits>(lanes) << 52U);
}
GUGO_INLINE FloatLanes as_exponent(FloatLanes lanes) {
  using Bits = std::uint32_t __attribute__((vector_size(sizeof(Lanes))));
  return reinterpret_cast<FloatLanes>(reinterpret_cast<Bits>(lanes) << 23U);
}

}  // namespace gugo
