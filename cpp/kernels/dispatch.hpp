// Chooses between the vector kernels and the portable ones, which give the same bits.
#pragma once

#include <cstdlib>

// Defining GUGO_SPLIT_LANES builds, on any processor, what GCC builds for ARM.
#if defined(__x86_64__) && (defined(__GNUC__) || defined(__clang__)) && !defined(GUGO_SPLIT_LANES)
#define GUGO_AVX2 __attribute__((target("avx2")))
#endif

namespace gugo {

// Setting GUGO_PORTABLE in the environment turns AVX2 and AVX-512 off.
inline bool use_avx2() {
#ifdef GUGO_AVX2
  static const bool chosen = [] {
    __builtin_cpu_init();
    return __builtin_cpu_supports("avx2") != 0 && std::getenv("GUGO_PORTABLE") == nullptr;
  }();
  return chosen;
#else
  return false;
#endif
}

#ifdef GUGO_AVX2
inline bool use_avx512() {
  static const bool chosen = use_avx2() && __builtin_cpu_supports("avx512f") != 0;
  return chosen;
}
#endif

}  // namespace gugo
