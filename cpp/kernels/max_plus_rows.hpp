// MaxPlus's product on processors for which lanes of 32 bytes are not the best width. A maximum is
// exact, so every width gives the same bits.
#pragma once

#include "kernels/dispatch.hpp"

#ifdef GUGO_AVX2
namespace gugo {

inline constexpr int kMostColumnsApart = 40;
// With fewer columns, AVX-512 saves less than the call costs. From here it is 1.3 to 1.9 times as
// fast on Zen 5.
inline constexpr int kFewestColumnsForAvx512 = 28;

// best[b] = the max over a < count of in[a] + table[a * stride + b], for b < columns, which is a
// multiple of 4 and at most `kMostColumnsApart`. `best` must have room for that many.
void max_plus_by_avx512(const double* in, int count, const double* table, int stride, int columns,
                        double* best);
// Without AVX2, GCC compares 32 bytes one number at a time, but 16 in one instruction.
void max_plus_by_sse2(const double* in, int count, const double* table, int stride, int columns,
                      double* best);

}  // namespace gugo
#endif
