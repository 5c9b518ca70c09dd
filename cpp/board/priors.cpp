#include "board/priors.hpp"

#include <cmath>
#include <cstring>

#include "kernels/lanes.hpp"
#include "support/errors.hpp"

namespace gugo {
namespace {

// Probabilities that were rounded, or kept in half precision, still pass.
constexpr double kSumTolerance = 0.01;

template <class T>
void check_scores(const T* values, std::size_t squares, std::size_t labels) {
  const std::size_t size = squares * labels;
  const int faults = vectorized([&] {
    int any = 0;
    for (std::size_t k = 0; k < size; ++k) {
      // No finite float is too large, which leaves floats one comparison.
      if constexpr (sizeof(T) == sizeof(float)) {
        any |= static_cast<int>(!(values[k] < std::numeric_limits<float>::infinity()));
      } else {
        any |= static_cast<int>(!(std::abs(values[k]) <= kMaxMagnitude)) &
               static_cast<int>(values[k] != kBan);
      }
    }
    return any;
  });
  for (std::size_t k = 0; faults != 0 && k < size; ++k) {
    if (is_score(values[k])) continue;
    throw InputError(text("priors[", k / labels, ", ", k % labels, "] ", score_fault(values[k])));
  }
}

template <class T>
void check_probabilities(const T* values, std::size_t squares, std::size_t labels) {
  constexpr const char* kMend = "; for log-probabilities or raw scores, pass logits=True";
  for (std::size_t square = 0; square < squares; ++square, values += labels) {
    double sum = 0;
    for (std::size_t label = 0; label < labels; ++label) {
      if (values[label] < 0) {
        throw InputError(text("priors[", square, ", ", label, "] is ", values[label],
                              ", and a probability is never negative", kMend));
      }
      sum += values[label];
    }
    if (std::abs(sum - 1) <= kSumTolerance + 1e-7) continue;
    throw InputError(text("priors row ", square, " sums to ", sum, ", not 1",
                          sum == 0 ? "; leave padding out with a mask" : "", kMend));
  }
}

template <class T>
void widen(const T* from, int squares, int labels, double* to) {
  vectorized([=] {
    const int last = padded(labels) - kLanes;
    const Lanes place = Lanes{0, 1, 2, 3} + splat(last);
    const T* row = from;
    double* out = to;
    const auto lanes_at = [&](int at) {
      return Lanes{row[at], row[at + 1], row[at + 2], row[at + 3]};
    };
    for (int square = 0; square < squares; ++square, row += labels, out += last + kLanes) {
      for (int at = 0; at < last; at += kLanes) store(out + at, lanes_at(at));
      store(out + last, if_greater(splat(labels), place, lanes_at(last), splat(kBan)));
    }
  });
}

}  // namespace

template <class T>
void Priors::copy_and_check(const PriorsView& view, Buffer<T>& buffer) const {
  const std::size_t size = squares_ * view.labels;
  if (buffer.capacity < size) {
    // The spare lanes let the last row be read as whole ones.
    buffer = {std::unique_ptr<T[]>(new T[size + kLanes]), size};
  }
  T* to = buffer.values.get();
  std::fill_n(to + size, kLanes, T{0});
  const bool packed = view.column_step == sizeof(T);
  const auto* from = static_cast<const char*>(view.data);
  if (packed && std::cmp_equal(view.squares, squares_) &&
      std::cmp_equal(view.row_step, view.labels * sizeof(T))) {
    std::memcpy(to, from, size * sizeof(T));
  } else {
    for (std::ptrdiff_t row = 0; std::cmp_less(row, view.squares); ++row) {
      if (view.mask != nullptr && !view.mask[row]) continue;
      if (packed) std::memcpy(to, from + row * view.row_step, view.labels * sizeof(T));
      for (int column = 0; !packed && column < labels_; ++column) {
        std::memcpy(to + column, from + row * view.row_step + column * view.column_step, sizeof(T));
      }
      to += labels_;
    }
  }
  check_scores(buffer.values.get(), squares_, view.labels);
  if (!view.logits) check_probabilities(buffer.values.get(), squares_, view.labels);
}

void Priors::assign(const PriorsView& view) {
  if (view.squares > kMaxSquares || view.labels > kMaxLabels ||
      view.squares * view.labels > kMaxCells) {
    throw InputError(text("priors has shape (", view.squares, ", ", view.labels,
                          "); the limits are ", kMaxSquares, " fragments, ", kMaxLabels,
                          " labels and ", kMaxCells, " entries. Split the sequence"));
  }
  logits_ = view.logits;
  squares_ = static_cast<int>(view.squares);
  if (view.mask != nullptr)
    squares_ = static_cast<int>(std::count(view.mask, view.mask + squares_, true));
  labels_ = static_cast<int>(view.labels);
  if (squares_ == 0) return;
  if (labels_ == 0) throw InputError("priors has no columns; give one column a label");
  if (view.single) {
    doubles_ = {};
    copy_and_check(view, floats_);
  } else {
    floats_ = {};
    copy_and_check(view, doubles_);
  }
}

double Priors::at(int square, int label) const {
  const std::size_t cell = static_cast<std::size_t>(square) * labels_ + label;
  const double value = floats_.values ? floats_.values[cell] : doubles_.values[cell];
  return logits_ ? value : std::log(value);
}

void Priors::write(double* rows) const {
  if (floats_.values) widen(floats_.values.get(), squares_, labels_, rows);
  if (doubles_.values) widen(doubles_.values.get(), squares_, labels_, rows);
  for (int square = 0; !logits_ && square < squares_; ++square, rows += padded(labels_)) {
    for (int label = 0; label < labels_; ++label) rows[label] = std::log(rows[label]);
  }
}

}  // namespace gugo
