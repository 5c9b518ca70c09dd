#include "kernels/max_plus_rows.hpp"

#ifdef GUGO_AVX2
#include <cstring>

#include "support/inlining.hpp"
#include "support/limits.hpp"

namespace gugo {
namespace {

using Doubles2 = double __attribute__((vector_size(2 * sizeof(double))));
using Doubles4 = double __attribute__((vector_size(4 * sizeof(double))));
using Doubles8 = double __attribute__((vector_size(8 * sizeof(double))));

// The columns of `kBlocks` vectors. The last of them starts at column `last`, so it may overlap the
// one before it.
template <class V, int kBlocks>
GUGO_INLINE void max_plus_blocks(const double* in, int count, const double* table, int stride,
                                 int last, double* best) {
  const auto column = [=](int block) {
    return block + 1 < kBlocks ? block * static_cast<int>(sizeof(V) / sizeof(double)) : last;
  };
  V sums[kBlocks];
  GUGO_UNROLL
  for (V& sum : sums) sum = V{} + kBan;
  for (int row = 0; row < count; ++row, table += stride) {
    if (kBlocks > 3 && in[row] == kBan) continue;  // Settling bans many labels.
    GUGO_UNROLL
    for (int block = 0; block < kBlocks; ++block) {
      V term;
      std::memcpy(&term, table + column(block), sizeof term);
      term += in[row];
      sums[block] = sums[block] > term ? sums[block] : term;
    }
  }
  GUGO_UNROLL
  for (int block = 0; block < kBlocks; ++block) {
    std::memcpy(best + column(block), &sums[block], sizeof(V));
  }
}

}  // namespace

__attribute__((target("avx512f"))) void max_plus_by_avx512(const double* in, int count,
                                                           const double* table, int stride,
                                                           int columns, double* best) {
  const int last = columns - 8;
  if (columns > 32) return max_plus_blocks<Doubles8, 5>(in, count, table, stride, last, best);
  if (columns > 24) return max_plus_blocks<Doubles8, 4>(in, count, table, stride, last, best);
  if (columns > 16) return max_plus_blocks<Doubles8, 3>(in, count, table, stride, last, best);
  if (columns > 8) return max_plus_blocks<Doubles8, 2>(in, count, table, stride, last, best);
  if (columns > 4) return max_plus_blocks<Doubles8, 1>(in, count, table, stride, last, best);
  max_plus_blocks<Doubles4, 1>(in, count, table, stride, 0, best);
}

void max_plus_by_sse2(const double* in, int count, const double* table, int stride, int columns,
                      double* best) {
  int column = 0;
  for (; column + 8 <= columns; column += 8) {
    max_plus_blocks<Doubles2, 4>(in, count, table + column, stride, 6, best + column);
  }
  if (column == columns) return;
  max_plus_blocks<Doubles2, 2>(in, count, table + column, stride, 2, best + column);
}

}  // namespace gugo
#endif
