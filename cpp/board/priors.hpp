// A sequence's priors: the caller's array, and the engine's own checked copy of it.
#pragma once

#include <cstddef>
#include <memory>

namespace gugo {

// A (squares, labels) array of floats or doubles that belongs to the caller. Steps are in bytes.
struct PriorsView {
  const void* data = nullptr;
  std::size_t squares = 0;
  std::size_t labels = 0;
  std::ptrdiff_t row_step = 0;
  std::ptrdiff_t column_step = 0;
  bool single = false;  // floats
  bool logits = false;
  const bool* mask = nullptr;  // if given, the rows to keep
};

// A result keeps this copy, so that what it computes later is safe from changes to the array.
class Priors {
 public:
  Priors() = default;
  // Throws InputError for a bad shape or value.
  explicit Priors(const PriorsView& view) { assign(view); }
  // The same, in the memory that it has.
  void assign(const PriorsView& view);

  int squares() const { return squares_; }
  int labels() const { return labels_; }
  // The score of one label on one square.
  double at(int square, int label) const;
  // Writes every score, in padded rows.
  void write(double* rows) const;

 private:
  // Unlike a vector's, its entries are not written when it grows.
  template <class T>
  struct Buffer {
    std::unique_ptr<T[]> values;
    std::size_t capacity = 0;
  };
  template <class T>
  void copy_and_check(const PriorsView& view, Buffer<T>& buffer) const;

  int squares_ = 0;
  int labels_ = 0;
  bool logits_ = false;
  Buffer<float> floats_;  // one of the two is empty
  Buffer<double> doubles_;
};

}  // namespace gugo
