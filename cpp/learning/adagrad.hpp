// One step of AdaGrad (Duchi, Hazan and Singer 2011), on a lane's worth of weights.
#pragma once

#include <cstdint>

#include "kernels/lanes.hpp"

namespace gugo::learning {

// A rate r is one over the root of the weight's summed squared gradients, so a gradient g makes it
// r / sqrt(1 + (r g)^2). The root is replaced by a bound that is tight for small and large r g.
// A gradient of 0 changes nothing, so a row that ends within a lane is padded with those.
GUGO_INLINE void adagrad_step(FloatLanes gradient, float pace, float* weights, float* rates) {
  const FloatLanes one = broadcast(1.0F);
  const FloatLanes move = load(rates) * gradient;
  const FloatLanes size = greater(move, broadcast(0.0F) - move);
  const FloatLanes half = broadcast(0.5F) * size;
  const FloatLanes rate = load(rates) / (one + size * if_greater(half, one, one, half));
  store(rates, rate);
  store(weights, load(weights) - broadcast(pace) * rate * gradient);
}

// Steps `count` weights by `factor` times their gradients, which are padded with 0.
GUGO_INLINE void adagrad_steps(std::int64_t count, float factor, const float* gradients, float pace,
                               float* weights, float* rates) {
  for (std::int64_t k = 0; k < count; k += kLanesOf<float>) {
    adagrad_step(broadcast(factor) * load(gradients + k), pace, weights + k, rates + k);
  }
}

}  // namespace gugo::learning
