// A row times a table, in each semiring that a dynamic program here uses.
//
// Semiring::multiply(in, count, table, stride, finish) calls finish(b, lanes from b on) with
//
//   out[b] = (+) over a < count of in[a] (x) table[a * stride + b]
//
// for every b < stride, a whole number of lanes. `finish` must not write to `in`. Call it inside
// `vectorized`.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "kernels/lanes.hpp"
#include "kernels/max_plus_rows.hpp"

namespace gugo {

// Probabilities below 2^kTinyExponent count as 0. It is about the square root of the least normal
// number, so that no product of two is subnormal: those are a hundred times slower on some chips.
template <class T>
inline constexpr int kTinyExponent = sizeof(T) == sizeof(float) ? -60 : -500;

// exp(x) for x <= 0, or 0 where that is tiny; within two roundings. It takes x = k ln 2 + r with
// |r| <= ln 2 / 2, and sums the Taylor series of exp(r) until its next term is below a rounding.
template <class T, class V>
GUGO_INLINE V exp_or_zero(V x) {
  using Limits = std::numeric_limits<T>;
  constexpr int kDegree = sizeof(T) == sizeof(float) ? 7 : 13;
  // Adding this rounds to a whole number, and leaves 2^k's exponent in the lowest bits.
  constexpr T kRounder = T{3} * (1ULL << (Limits::digits - 2)) + (Limits::max_exponent - 1);
  constexpr double kLn2High = 0.693359375;  // has so few bits that k times it is exact
  constexpr double kLn2Low = -2.1219444005469058277e-4;
  constexpr auto kTerms = [] {
    std::array<double, kDegree + 1> terms{1};
    for (int k = 1; k <= kDegree; ++k) terms[k] = terms[k - 1] / k;
    return terms;
  }();
  const auto all = [](double value) { return broadcast(static_cast<T>(value)); };
  const V least = all(kTinyExponent<T> * std::numbers::ln2);
  const V held = greater(x, least);
  const V rounded = held * all(std::numbers::log2e) + all(kRounder);
  const V k = rounded - all(kRounder);
  const V r = (held - k * all(kLn2High)) - k * all(kLn2Low);
  // Even and odd terms apart, so that the two chains of multiplications overlap.
  const V square = r * r;
  V odd = all(kTerms[kDegree]);
  V even = all(kTerms[kDegree - 1]);
  GUGO_UNROLL
  for (int term = kDegree - 2; term > 0; term -= 2) {
    odd = odd * square + all(kTerms[term]);
    even = even * square + all(kTerms[term - 1]);
  }
  return if_greater(x, least, (even + odd * r) * as_exponent(rounded), all(0));
}

// `multiply` for a semiring whose two operations work lane by lane.
template <class Semiring, class T>
struct LaneWise {  // NOLINT(bugprone-crtp-constructor-accessibility): none is ever made.
  using Number = T;

  template <class Finish>
  static GUGO_INLINE void multiply(const T* in, int count, const T* table, int stride,
                                   const Finish& finish) {
    int column = 0;
    for (; stride - column >= kWidest * kLanesOf<T>; column += kWidest * kLanesOf<T>) {
      blocks<kWidest>(in, count, table, stride, column, finish);
    }
    switch ((stride - column) / kLanesOf<T>) {
      case 1:
        return blocks<1>(in, count, table, stride, column, finish);
      case 2:
        return blocks<2>(in, count, table, stride, column, finish);
      case 3:
        return blocks<3>(in, count, table, stride, column, finish);
      case 4:
        return blocks<4>(in, count, table, stride, column, finish);
      case 5:
        return blocks<5>(in, count, table, stride, column, finish);
      default:
        return;
    }
  }

 private:
  // Six sums under way hide the latency of an addition, and leave registers for `finish`.
  static constexpr int kWidest = 6;

  template <int kBlocks, class Finish>
  static GUGO_INLINE void blocks(const T* in, int count, const T* table, int stride, int column,
                                 const Finish& finish) {
    using V = decltype(load(in));
    table += column;
    const auto term = [&](int row, int block) {
      return Semiring::times(broadcast(in[row]), load(table + row * stride + block * kLanesOf<T>));
    };
    V sums[kBlocks];
    GUGO_UNROLL
    for (int block = 0; block < kBlocks; ++block) sums[block] = term(0, block);
    int row = 1;
    // Few blocks would wait on each other's additions, so they take two rows at a time. A maximum
    // has little latency to hide, and skips the many labels that settling has banned.
    for (; !Semiring::kIsMax && 2 * kBlocks <= kWidest && row + 1 < count; row += 2) {
      GUGO_UNROLL
      for (int block = 0; block < kBlocks; ++block) {
        const V both = Semiring::plus(term(row, block), term(row + 1, block));
        sums[block] = Semiring::plus(sums[block], both);
      }
    }
    for (; row < count; ++row) {
      if (Semiring::kIsMax && kBlocks == kWidest && in[row] == kBan) continue;
      GUGO_UNROLL
      for (int block = 0; block < kBlocks; ++block) {
        sums[block] = Semiring::plus(sums[block], term(row, block));
      }
    }
    GUGO_UNROLL
    for (int block = 0; block < kBlocks; ++block) finish(column + block * kLanesOf<T>, sums[block]);
  }
};

// The best path's score.
struct MaxPlus : LaneWise<MaxPlus, double> {
  static constexpr bool kIsMax = true;
  static GUGO_INLINE Lanes plus(Lanes left, Lanes right) { return greater(left, right); }
  static GUGO_INLINE Lanes times(Lanes left, Lanes right) { return left + right; }

#ifdef GUGO_AVX2
  template <class Finish>
  static GUGO_INLINE void multiply(const double* in, int count, const double* table, int stride,
                                   const Finish& finish) {
    const bool is_wide = stride >= kFewestColumnsForAvx512 && use_avx512();
    if (!is_wide && use_avx2()) return LaneWise::multiply(in, count, table, stride, finish);
    const auto product = is_wide ? max_plus_by_avx512 : max_plus_by_sse2;
    for (int first = 0; first < stride; first += kMostColumnsApart) {
      const int columns = std::min(stride - first, kMostColumnsApart);
      alignas(64) double best[kMostColumnsApart];
      product(in, count, table + first, stride, columns, best);
      for (int lane = 0; lane < columns; lane += kLanes) finish(first + lane, load(best + lane));
    }
  }
#endif
};

// The sum over paths, in probabilities. The caller keeps them within range.
template <class T>
struct SumProduct : LaneWise<SumProduct<T>, T> {
  static constexpr bool kIsMax = false;
  static GUGO_INLINE auto plus(auto left, auto right) { return left + right; }
  static GUGO_INLINE auto times(auto left, auto right) { return left * right; }
};

// The sum over paths, in logarithms: right at any scale, and about ten times slower.
struct LogSum {
  using Number = double;

  template <class Finish>
  static GUGO_INLINE void multiply(const double* in, int count, const double* table, int stride,
                                   const Finish& finish) {
    for (int column = 0; column < stride; column += kLanes) {
      double sums[kLanes];
      one_block(in, count, table + column, stride, sums);
      finish(column, load(sums));
    }
  }

 private:
  static GUGO_APART void one_block(const double* in, int count, const double* table, int stride,
                                   double* out) {
    vectorized([&] {
      const auto term = [&](int row) { return splat(in[row]) + load(table + row * stride); };
      Lanes top = splat(std::numeric_limits<double>::lowest());
      for (int row = 0; row < count; ++row) top = greater(top, term(row));
      Lanes sum = splat(0);
      for (int row = 0; row < count; ++row) {
        if (in[row] != kBan) sum = sum + exp_or_zero<double>(term(row) - top);
      }
      for (int k = 0; k < kLanes; ++k) out[k] = top[k] + std::log(sum[k]);
    });
  }
};

}  // namespace gugo
