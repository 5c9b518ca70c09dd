// Dense tables of weights, checked once and laid out for the kernels.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "kernels/lanes.hpp"

namespace gugo {

// What is gained by escaping a penalty. Escaping a ban outweighs any score, but stays finite, so
// that another ban still outweighs it.
inline constexpr double kGainFromLiftedBan = 1e250;
inline double gain_from_lifting(double penalty) { return std::min(-penalty, kGainFromLiftedBan); }

// A C-contiguous array that belongs to the caller.
struct ArrayView {
  const double* data = nullptr;
  std::vector<std::size_t> shape;

  std::size_t size() const;
  std::string shape_text() const;
  bool holds_ban() const { return std::find(data, data + size(), kBan) != data + size(); }
  // A copy, after checking that every entry is a score. `name` is for the error.
  std::vector<double> checked(const char* name) const;
};

// A table over two labels in both orientations, with padded rows.
class PairTable {
 public:
  // All zeros.
  void reset(int labels);
  void copy(const PairTable& other) {
    labels_ = other.labels_;
    stride_ = other.stride_;
    copy_scores(other.values_, values_);
  }
  // Adds weight * table, or its transpose. `table` is (labels, labels).
  void add(const double* table, double weight, bool transposed);
  void add(int first, int second, double weight) {
    values_[first * stride_ + second] += weight;
    values_[(labels_ + second) * stride_ + first] += weight;
  }

  bool empty() const { return labels_ == 0; }
  int labels() const { return labels_; }
  // The weights after label `first`, and those before label `second`.
  const double* row(int first = 0) const { return &values_[first * stride_]; }
  const double* column(int second = 0) const { return &values_[(labels_ + second) * stride_]; }
  double at(int first, int second) const { return row(first)[second]; }

 private:
  int labels_ = 0;
  int stride_ = 0;
  AlignedScores values_;
};

// A table over `arity` labels, or a stack of them with one layer for each start.
struct Table {
  Table() = default;
  Table(const ArrayView& array, bool layered, const char* name);

  // These two fill what pruning needs of a clue that is off the chain.
  void find_pulls();     // `pair`, or else `pulls` if that is cheap
  void find_extremes();  // `high` and `low`

  const double* layer(std::size_t index) const { return &values[layered ? index * layer_size : 0]; }

  int labels = 0;
  int arity = 0;
  bool layered = false;
  std::size_t layers = 1;
  std::size_t layer_size = 0;
  std::vector<double> values;
  bool has_bans = false;
  double top = kBan;  // the greatest entry
  PairTable pair;
  // (arity, labels, labels): the most that the last label gains over the first on that axis
  std::vector<double> pulls;
  std::vector<double> high, low;  // (arity, labels): the extremes with that label on that axis
};

}  // namespace gugo
