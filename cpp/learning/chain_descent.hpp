// Descends the negative log-likelihood of labeled sequences under chain clues, by AdaGrad (Duchi,
// Hazan and Singer 2011), a sequence at a time. The sums are ChainSum's, as for the torch layer.
//
//   square(i, b)  = scale * log_prior[i, b] + bias[b] + emission clues (f, b), f a feature of i
//   edge(i, a, b) = pairs[a, b] + transition clues (f, a, b), f a feature of i; a is at i - 1
//   loss          = log Z(all labelings) - log Z(those that agree with the known labels)
//
// A weight's gradient g is its expected count under the first sum, less that under the second. Its
// rate r is one over the root of its summed squared gradients, and it moves by -pace * r * g.
#pragma once

#include <cstdint>
#include <span>

#include "learning/feature_weights.hpp"

namespace gugo::learning {

// The arrays belong to the caller.
struct ChainData {
  Rows gold;  // By sequence: its labels, -1 where unknown. Squares are numbered through them all.
  std::span<const float> importance;  // By sequence: what its loss is multiplied by.
  std::span<const float> log_priors;  // (squares, labels), or empty for flat priors.
  std::span<const float> bans;        // (labels, labels) of 0 and -inf, added to the pairs.
  Features features;
  Columns emissions;
  Columns transitions;  // Its columns are a * labels + b.

  void check() const;  // Throws InputError if the parts disagree.
};

struct Stride {
  float pace = 0;     // With 0, nothing moves.
  float dropout = 0;  // The chance that a square goes without one of its features this time.
  std::uint64_t seed = 0;
};

// Visits `sequences` in their order, and returns the sum of their losses, each as it was met. One
// whose known labels the bans forbid is passed over. `data` must have passed its check.
//
// `weights` and `rates` lie in this order: scale, bias (C), pairs (C * C), emission clues,
// transition clues. A weight whose rate is 0 stays as it is.
double descend(const ChainData& data, std::span<const std::int32_t> sequences, Stride stride,
               std::span<float> weights, std::span<float> rates);

}  // namespace gugo::learning
