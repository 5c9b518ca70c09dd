// The dense features' part in a descent: their scores, their gradients and their steps.
//
// Like a sparse feature, each has a weight in every column: for each label, and for each set of
// labels. Every square has all of them, so their gradients are gathered over many squares, and only
// then are the weights stepped and summed by label again.
#pragma once

#include <algorithm>
#include <vector>

#include "learning/adagrad.hpp"
#include "learning/feature_weights.hpp"
#include "learning/vector_weights.hpp"
#include "support/random.hpp"

namespace gugo::learning {

class VectorDescent {
 public:
  // `weights` and `rates` are (columns.width(), vectors.size()).
  VectorDescent(const Vectors& vectors, const Columns& columns, float dropout, Random& random,
                float* weights, float* rates)
      : vectors_(vectors),
        columns_(columns),
        size_(vectors.size()),
        weights_(weights),
        rates_(rates),
        random_(random),
        by_label_(std::size_t{1} * columns.labels * size_),
        gradients_(std::size_t{1} * columns.width() * size_),
        masks_(size_ > 0 ? kMasks + size_ : 0) {
    for (float& mask : masks_) mask = random.uniform() < dropout ? 0 : 1 / (1 - dropout);
  }

  // Makes room for a sequence.
  void reset(int length) { inputs_.resize(std::size_t{1} * length * size_); }

  // Draws the features that the sequence's square i keeps, and adds their scores.
  void score(int i, std::int64_t square, float* scores) {
    if (size_ == 0) return;
    float* x = input(i);
    vectors_.gather(square, x);
    const float* mask = &masks_[random_.below(kMasks)];
    for (int d = 0; d < size_; d += kLanesOf<float>) store(x + d, load(x + d) * load(mask + d));
    add_products(x, size_, by_label_.data(), size_, columns_.labels, scores);
  }

  // Takes the gradient of a label's score on square i.
  void gather(int i, int label, float gradient) {
    add_scaled(gradient, input(i), size_, row(gradients_.data(), label));
  }

  void move(float pace) {
    for_each_member([&](int column, int label) {
      add_scaled(1, row(gradients_.data(), label), size_, row(gradients_.data(), column));
    });
    adagrad_steps(std::ssize(gradients_), 1, gradients_.data(), pace, weights_, rates_);
    std::ranges::fill(gradients_, 0.0F);
    std::copy_n(weights_, by_label_.size(), by_label_.begin());
    for_each_member([&](int column, int label) {
      add_scaled(1, row(weights_, column), size_, row(by_label_.data(), label));
    });
  }

 private:
  // A draw for each number would cost more than its products, so a square's mask is a stretch of
  // one long mask, from one of this many starts.
  static constexpr int kMasks = 2048;

  float* row(float* rows, std::int64_t number) const { return rows + number * size_; }
  float* input(int i) { return row(inputs_.data(), i); }

  template <class Visit>
  void for_each_member(const Visit& visit) const {
    for (int set = 0; set < columns_.sets.size(); ++set) {
      for (const std::int32_t label : columns_.sets[set]) visit(columns_.labels + set, label);
    }
  }

  const Vectors& vectors_;
  const Columns& columns_;
  int size_;
  float* weights_;
  float* rates_;
  Random& random_;
  std::vector<float> by_label_;   // (labels, size): a label's weights, plus those of its sets.
  std::vector<float> gradients_;  // (columns, size), since the last move.
  std::vector<float> masks_;
  std::vector<float> inputs_;  // (n, size): those of the sequence at hand, after dropout.
};

}  // namespace gugo::learning
