// Hints to the compiler. The core is built at -O2, which unrolls and inlines little by itself.
#pragma once

#if defined(__GNUC__) || defined(__clang__)
#define GUGO_INLINE inline __attribute__((always_inline))
// Keeps a function out of the `vectorized` code that calls it, which copies in everything else.
#define GUGO_APART __attribute__((noinline))
// For a loop of a few turns over an array that must stay in registers.
#define GUGO_UNROLL _Pragma("GCC unroll 8")
#else
#define GUGO_INLINE inline
#define GUGO_APART
#define GUGO_UNROLL
#endif
