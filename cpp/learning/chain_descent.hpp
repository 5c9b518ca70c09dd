// Descends the negative log-likelihood of labeled sequences under chain clues, by AdaGrad (Duchi,
// Hazan and Singer 2011), a sequence at a time. The sums are ChainSum's, as for the torch layer.
//
//   square(i, b)  = scale * log_prior[i, b] + bias[b] + emission clues (f, b), f a feature of i
//                   + x(i) . vector weights[b], where x(i) holds the dense features of i
//   edge(i, a, b) = pairs[a, b] + transition clues (f, a, b), f a feature of i; a is at i - 1
//   loss          = log Z(all labelings) - log Z(those that agree with the known labels)
//
// A weight's gradient g is its expected count under the first sum, less that under the second. Its
// rate r is one over the root of its summed squared gradients, and it moves by -pace * r * g.
#pragma once

#include <cstdint>
#include <span>

#include "learning/feature_weights.hpp"
#include "learning/vector_weights.hpp"

namespace gugo::learning {

// What the features that read letter case would be, were a sequence written in another case. They
// take the place of as many at the start of the square's row. One of -1 takes no place.
struct Recased {
  std::span<const std::int32_t> features;  // (squares, cases, width)
  int cases = 0, width = 0;

  std::span<const std::int32_t> of(std::int64_t square, int letter_case) const {
    return features.subspan((square * cases + letter_case) * width, width);
  }
};

// The arrays belong to the caller.
struct ChainData {
  Rows gold;  // By sequence: its labels, -1 where unknown. Squares are numbered through them all.
  std::span<const float> importance;  // By sequence: what its loss is multiplied by.
  std::span<const float> log_priors;  // (squares, labels), or empty for flat priors.
  std::span<const float> bans;        // (labels, labels) of 0 and -inf, added to the pairs.
  Features features;
  Recased recased;
  Vectors vectors;
  Columns emissions;
  Columns transitions;  // Its columns are a * labels + b.

  void check() const;  // Throws InputError if the parts disagree.
};

struct Stride {
  float pace = 0;            // With 0, nothing moves.
  float dropout = 0;         // The chance that a square goes without one of its features this time.
  float vector_dropout = 0;  // The same, for each dense feature.
  float recasing = 0;        // The chance that a sequence is met in another case this time.
  float margin = 0;          // Taken from each known label's score (Gimpel and Smith 2010).
  std::uint64_t seed = 0;
};

// Weights move in whole lanes, so this many more follow the last.
inline constexpr int kSpareWeights = kLanesOf<float>;

// Visits `sequences` in their order, and returns the sum of their losses, each as it was met. One
// whose known labels the bans forbid is passed over. `data` must have passed its check.
//
// `weights` and `rates` lie in this order: scale, bias (C), pairs (C * C), emission clues,
// transition clues, vector weights (emission columns * dense features), spare ones. A weight whose
// rate is 0 stays as it is.
double descend(const ChainData& data, std::span<const std::int32_t> sequences, Stride stride,
               std::span<float> weights, std::span<float> rates);

}  // namespace gugo::learning
