// The numbers in which the lattice runs forward and backward. Each works on doubles and on lanes.
#pragma once

#include <cmath>

#include "kernels/log_sum.hpp"
#include "kernels/semirings.hpp"

namespace gugo {

// Probabilities, scaled to sum to 1 on each square.
//
// No factor or mass that is above 0 is less than kLeast, so a product of four never underflows and
// only a ban removes a node. That adds mass, at most kLeast at a time. Its share of the total is
// that times the backward value where it was added, so the sums are right to 1e-20 for each such
// place as long as no backward value passes kMost.
struct InProbabilities {
  static constexpr double kZero = 0;
  static constexpr double kOne = 1;
  static constexpr double kLeast = 1e-70;
  static constexpr double kMost = 1e50;

  static GUGO_INLINE auto plus(auto left, auto right) { return left + right; }
  static GUGO_INLINE auto times(auto left, auto right) { return left * right; }
  static double inverse(double value) { return 1 / value; }
  static double lifted(double value) { return std::max(value, kLeast); }
  static bool is_trusted(double backward) { return backward < kMost; }

  static double from_log(double log) { return std::exp(log); }
  // Of logs that are 0 or less.
  static GUGO_INLINE Lanes from_logs(Lanes logs) {
    return if_greater(logs, splat(kBan), greater(exp_or_zero<double>(logs), splat(kLeast)),
                      splat(0));
  }
  static double to_log(double value) { return std::log(value); }
  static double from_probability(double probability) { return probability; }
  static double to_probability(double value) { return value; }
};

// Logarithms: right at any scale, and some five times slower.
struct InLogs {
  static constexpr double kZero = kBan;
  static constexpr double kOne = 0;

  static double plus(double left, double right) { return log_add(left, right); }
  static GUGO_INLINE Lanes plus(Lanes left, Lanes right) {
    return by_lane([&](int k) {
      return right[k] == kBan ? left[k] : left[k] == kBan ? right[k] : log_add(left[k], right[k]);
    });
  }
  static GUGO_INLINE auto times(auto left, auto right) { return left + right; }
  static double inverse(double value) { return -value; }
  static double lifted(double value) { return value; }
  static bool is_trusted(double /*backward*/) { return true; }

  static double from_log(double log) { return log; }
  static GUGO_INLINE Lanes from_logs(Lanes logs) { return logs; }
  static double to_log(double value) { return value; }
  static double from_probability(double probability) { return std::log(probability); }
  static double to_probability(double value) { return std::exp(value); }
};

// The best path in place of the sum over paths.
struct InMaxima : InLogs {
  static double plus(double left, double right) { return std::max(left, right); }
  static GUGO_INLINE Lanes plus(Lanes left, Lanes right) { return greater(left, right); }
};

}  // namespace gugo
