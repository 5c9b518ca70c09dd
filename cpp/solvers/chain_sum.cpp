#include "solvers/chain_sum.hpp"

#include <cmath>

#include "kernels/max_plus.hpp"
#include "solvers/chain_pass.hpp"

namespace gugo {
namespace {

// The share of Z that may be in doubt: a float's rounding, or for doubles so little that very small
// probabilities keep their digits too.
template <class T>
constexpr double kMostDoubt = sizeof(T) == sizeof(float) ? 1e-7 : 1e-100;

// Writes exp(logs - top), and returns top, their greatest.
template <class T>
GUGO_INLINE T exponentiate(const T* logs, int count, T* out) {
  const T top = row_max(logs, count);
  for (int lane = 0; lane < count; lane += kLanesOf<T>) {
    store(out + lane, exp_or_zero<T>(load(logs + lane) - broadcast(top)));
  }
  return top;
}

// sums[a][b] += the sum over t < count of left[t][a] * right[t][b], for four a and kBlocks lanes of
// b. All three have rows of `stride`.
template <int kBlocks, class T>
GUGO_INLINE void add_outer_products(const T* left, const T* right, int count, int stride, T* sums) {
  decltype(load(left)) held[kLanes][kBlocks];
  const auto for_each_held = [&](const auto& visit) {
    GUGO_UNROLL
    for (int a = 0; a < kLanes; ++a) {
      GUGO_UNROLL
      for (int block = 0; block < kBlocks; ++block) visit(a, block * kLanesOf<T>, held[a][block]);
    }
  };
  for_each_held([&](int /*a*/, int /*b*/, auto& sum) { sum = broadcast(T{0}); });
  for (; count > 0; --count, left += stride, right += stride) {
    for_each_held(
        [&](int a, int b, auto& sum) { sum = sum + broadcast(left[a]) * load(right + b); });
  }
  for_each_held([&](int a, int b, const auto& sum) {
    store(sums + a * stride + b, sum + load(sums + a * stride + b));
  });
}

}  // namespace

template <class T>
void ScaledTable<T>::scale() {
  const int stride = padded_for<T>(labels_);
  const int size = labels_ * stride;
  T* const straight = &values_[size];
  T* const turned = straight + size;
  shift_ = vectorized([&] { return exponentiate(logs(), size, straight); });
  for (int column = 0; column < labels_; ++column) {
    T* out = turned + column * stride;
    store(out + stride - kLanesOf<T>, broadcast(T{0}));
    for (int row = 0; row < labels_; ++row) out[row] = straight[row * stride + column];
  }
}

template <class T>
void ChainSum<T>::reset(int squares, int labels, const ScaledTable<T>* edge) {
  squares_ = squares;
  labels_ = labels;
  stride_ = padded_for<T>(labels);
  edges_.assign(squares - 1, edge);
  for (AlignedVector<T>* rows : {&scores_, &alpha_, &ahead_, &beta_}) {
    if (rows->size() < cell(squares)) rows->resize(cell(squares));
  }
  scales_.resize(squares);
  for (int at = 1; at <= squares; ++at) {
    store(scores_.data() + cell(at) - kLanesOf<T>, broadcast(static_cast<T>(kBan)));
  }
}

template <class T>
double ChainSum<T>::run(Deadline& deadline) {
  const double log_partition = run_scaled(deadline);
  return std::isfinite(log_partition) ? log_partition : run_in_logs(deadline);
}

template <class T>
double ChainSum<T>::run_scaled(Deadline& deadline) {
  using V = decltype(broadcast(T{0}));
  in_logs_ = false;
  const T tiny = std::ldexp(T{1}, kTinyExponent<T>);
  const V zeros = broadcast(T{0});
  const auto kept = [=](V lanes) {
    return if_greater(lanes, broadcast(tiny), lanes, broadcast(T{0}));
  };
  const std::size_t stride = stride_;
  const int last = squares_ - 1;
  T* const alpha = alpha_.data();
  T* const ahead = ahead_.data();  // holds u until the way back
  T* const beta = beta_.data();
  T* const scales = scales_.data();
  const ScaledTable<T>* const* edges = edges_.data();
  const auto row_sum = [=](const T* row) {
    V sum = load(row);
    for (std::size_t lane = kLanesOf<T>; lane < stride; lane += kLanesOf<T>)
      sum = sum + load(row + lane);
    return total(sum);
  };

  double log_partition = vectorized([&] {
    double shifts = 0;
    for (int at = 0; at <= last; ++at) {
      shifts += exponentiate(&scores_[at * stride], stride_, ahead + at * stride);
      if (at < last) shifts += edges[at]->shift();
    }
    return shifts;
  });

  // scales[t] is c[t + 1]. It is needed only after the next product, so the division overlaps that.
  std::copy_n(ahead, stride, alpha);
  const auto rescale = [=](int at) { scales[at] = 1 / row_sum(alpha + at * stride); };
  rescale(0);
  whole_chain_pass<SumProduct<T>>(
      {labels_, 0, last}, deadline, [=](int at) { return alpha + at * stride; },
      [=](int at) { return edges[at - 1]->rows(); },
      [=](int at, int lane, V reach) {
        return kept(reach * (load(ahead + at * stride + lane) * broadcast(scales[at - 1])));
      },
      rescale);
  // One logarithm for many squares. No scale passes 1 / tiny, so the product cannot overflow.
  double product = 1;
  for (int at = 0; at <= last; ++at) {
    product *= scales[at];
    if (at < last && product < 1e150 && product > 1e-150) continue;
    log_partition -= std::log(std::exchange(product, 1));
  }
  if (!std::isfinite(log_partition)) return log_partition;

  double doubt = 0;
  T lost = 0;  // the most that the next beta's entries lack
  const auto step_back = [&, alpha, ahead, beta](int at, int lane, V reach) {
    const V raised = reach + broadcast(lost);
    store(beta + at * stride + lane, raised);
    const T scale = at > 0 ? scales[at - 1] : 1;
    return kept(raised * (load(ahead + at * stride + lane) * broadcast(scale)));
  };
  const auto weigh_doubt = [&](int at) {
    const T sum = tiny * row_sum(beta + at * stride);
    lost = 2 * sum * (at > 0 ? scales[at - 1] : 1) + tiny * static_cast<T>(labels_);
    doubt += 3 * sum + lost / (at > 0 ? scales[at - 1] : 1);
  };
  for (int lane = 0; lane < stride_; lane += kLanesOf<T>) {
    store(ahead + last * stride + lane, step_back(last, lane, zeros + broadcast(scales[last])));
  }
  weigh_doubt(last);
  whole_chain_pass<SumProduct<T>>(
      {labels_, last, 0}, deadline, [=](int at) { return ahead + at * stride; },
      [=](int at) { return edges[at]->columns(); }, step_back, weigh_doubt);
  doubt_ = static_cast<T>(doubt);
  return doubt <= kMostDoubt<T> ? log_partition : kBan;
}

// Each row is shifted to a greatest entry of 0, so that a long chain keeps its digits.
template <class T>
double ChainSum<T>::run_in_logs(Deadline& deadline) {
  in_logs_ = true;
  const std::size_t stride = padded(labels_);
  const int last = squares_ - 1;
  AlignedScores log_alpha(squares_ * stride);
  log_ahead_.resize(log_alpha.size());
  log_beta_.resize(log_alpha.size());
  for (int at = 0; at <= last; ++at) std::copy_n(scores(at), stride, &log_ahead_[at * stride]);
  const ScaledTable<T>* widened = nullptr;
  const auto widen = [&](int edge, int row_step, int column_step) {
    if (std::exchange(widened, edges_[edge]) == edges_[edge]) return log_edge_.data();
    log_edge_.assign(labels_ * stride, kBan);
    for (int a = 0; a < labels_; ++a) {
      for (int b = 0; b < labels_; ++b) {
        log_edge_[a * stride + b] = widened->logs()[a * row_step + b * column_step];
      }
    }
    return log_edge_.data();
  };
  const auto level = [&](double* row) {
    const double top = row_max(row, static_cast<int>(stride));
    for (int label = 0; top != kBan && label < labels_; ++label) row[label] -= top;
    return top;
  };
  const auto own = [&](int at, int lane) { return load(&log_ahead_[at * stride + lane]); };

  std::copy_n(log_ahead_.data(), stride, log_alpha.data());
  double log_partition = level(log_alpha.data());
  whole_chain_pass<LogSum>(
      {labels_, 0, last}, deadline, [&](int at) { return &log_alpha[at * stride]; },
      [&](int at) { return widen(at - 1, stride_, 1); },
      [&](int at, int lane, Lanes reach) { return reach + own(at, lane); },
      [&](int at) { log_partition += level(&log_alpha[at * stride]); });
  if (log_partition == kBan) return kBan;

  widened = nullptr;
  std::fill_n(&log_beta_[last * stride], stride, 0.0);
  level(&log_ahead_[last * stride]);
  whole_chain_pass<LogSum>(
      {labels_, last, 0}, deadline, [&](int at) { return &log_ahead_[at * stride]; },
      [&](int at) { return widen(at, 1, stride_); },
      [&](int at, int lane, Lanes reach) {
        store(&log_beta_[at * stride + lane], reach);
        return reach + own(at, lane);
      },
      [&](int at) { level(&log_ahead_[at * stride]); });

  double sum = 0;
  for (int at = 0; at <= last; ++at) {
    double* row = &log_alpha[at * stride];
    for (int label = 0; label < labels_; ++label) row[label] += log_beta_[at * stride + label];
    level(row);
    sum = 0;
    for (int label = 0; label < labels_; ++label) sum += row[label] = std::exp(row[label]);
    for (int label = 0; label < labels_; ++label) {
      alpha_[cell(at) + label] = static_cast<T>(row[label] / sum);
    }
  }
  std::fill_n(beta_.data(), cell(squares_), T{1});
  doubt_ = std::ldexp(T{1}, kTinyExponent<T>);
  return log_partition + std::log(sum);
}

template <class T>
double ChainSum<T>::probability(int square, int label) const {
  const T product = std::min(alpha_[cell(square) + label] * beta_[cell(square) + label], T{1});
  return product > doubt_ ? product : 0;
}

template <class T>
double ChainSum<T>::transition(int square, int before, int label) const {
  const ScaledTable<T>& edge = *edges_[square - 1];
  const std::size_t pair = cell(before) + label;
  if (probability(square, label) == 0) return 0;
  if (!in_logs_) {
    return edge.rows()[pair] * ahead_[cell(square) + label] / beta_[cell(square - 1) + before];
  }
  const std::size_t row = static_cast<std::size_t>(square) * padded(labels_);
  const double onward = edge.logs()[pair] + log_ahead_[row + label];
  return onward == kBan ? 0 : std::exp(onward - log_beta_[row - padded(labels_) + before]);
}

template <class T>
void ChainSum<T>::add_pairs(int begin, int end, T weight, T* out) {
  for (int stop = begin; !in_logs_ && begin < end; begin = stop) {
    while (stop < end && edges_[stop] == edges_[begin]) ++stop;
    vectorized([&] { add_scaled_pairs(begin, stop, weight, out); });
  }
  for (int edge = begin; edge < end; ++edge) {
    for (int a = 0; a < labels_; ++a) {
      const double mass = weight * probability(edge, a);
      for (int b = 0; mass != 0 && b < labels_; ++b) {
        out[a * labels_ + b] += static_cast<T>(mass * transition(edge + 1, a, b));
      }
    }
  }
}

// The edges share a table, so their counts are E times one product of matrices, alpha' ahead.
template <class T>
void ChainSum<T>::add_scaled_pairs(int begin, int end, T weight, T* out) {
  // So many rows of both stay in the first cache, at a hundred labels.
  constexpr int kRows = 32;
  pairs_.resize(cell(padded(labels_)));
  std::fill(pairs_.begin(), pairs_.end(), T{0});
  for (int first = begin; first < end; first += kRows) {
    const int count = std::min(kRows, end - first);
    for (int a = 0; a < labels_; a += kLanes) {
      const T* left = &alpha_[cell(first) + a];
      const T* right = &ahead_[cell(first + 1)];
      int b = 0;
      for (; b + 2 * kLanesOf<T> <= stride_; b += 2 * kLanesOf<T>) {
        add_outer_products<2>(left, right + b, count, stride_, &pairs_[cell(a) + b]);
      }
      if (b < stride_) add_outer_products<1>(left, right + b, count, stride_, &pairs_[cell(a) + b]);
    }
  }
  for (int a = 0; a < labels_; ++a, out += labels_) {
    const T* edge = edges_[begin]->rows() + cell(a);
    const T* sums = &pairs_[cell(a)];
    for (int b = 0; b < labels_; ++b) out[b] += weight * (edge[b] * sums[b]);
  }
}

template class ScaledTable<float>;
template class ScaledTable<double>;
template class ChainSum<float>;
template class ChainSum<double>;

}  // namespace gugo
