#include "solvers/chain.hpp"

#include <cmath>

#include "kernels/log_sum.hpp"
#include "kernels/max_plus.hpp"

namespace gugo {
namespace {

// A forward step that keeps exactly the reachable labels, but not their best scores. `sources`
// remembers a label that led to each one, which under a span scheme nearly always does again.
void hurried_step(const Board& board, const PairTable& edge, const double* before,
                  const double* unary, std::vector<int>& sources, double* out) {
  const int best = arg_max(before, board.stride);
  std::fill_n(out, board.stride, kBan);
  for (int label = 0; label < board.labels; ++label) {
    if (unary[label] == kBan) continue;
    int& source = sources[label];
    double reach =
        std::max(before[best] + edge.at(best, label), before[source] + edge.column(label)[source]);
    if (reach == kBan) {
      source = arg_max_sum(before, edge.column(label), board.stride);
      reach = before[source] + edge.at(source, label);
    }
    out[label] = reach + unary[label];
  }
}

// out[b] = log of the sum over a of exp(in[a] + table[a][b]), shifted so that the greatest is 0.
// It multiplies probabilities where that is safe, and adds logarithms where they underflow.
class SumStep {
 public:
  SumStep(int labels, int stride) : labels_(labels), stride_(stride), scaled_(labels * stride) {}

  void operator()(const double* in, const double* table, double* out) {
    if (table != table_) scale(table);
    const double top = *std::max_element(in, in + labels_);
    std::fill_n(out, labels_, 0.0);
    for (int from = 0; from < labels_; ++from) {
      const double mass = std::exp(in[from] - top);
      for (int to = 0; to < labels_; ++to) out[to] += mass * scaled_[from * stride_ + to];
    }
    for (int to = 0; to < labels_; ++to) {
      const auto term = [&](int from) { return (in[from] - top) + table[from * stride_ + to]; };
      out[to] = out[to] > 1e-200 ? std::log(out[to]) + top_ : log_sum(labels_, term);
    }
    const double peak = *std::max_element(out, out + labels_);
    for (int to = 0; to < labels_; ++to) out[to] -= peak;
  }

 private:
  void scale(const double* table) {
    table_ = table;
    top_ = *std::max_element(table, table + scaled_.size());
    for (std::size_t k = 0; k < scaled_.size(); ++k) scaled_[k] = std::exp(table[k] - top_);
  }

  int labels_, stride_;
  const double* table_ = nullptr;
  double top_ = 0;
  std::vector<double> scaled_;
};

}  // namespace

Chain::Path Chain::best_path(const Board& board, Deadline& deadline, Labels& labels) {
  labels.resize(board.squares);
  return best_path(board, 0, board.squares, deadline, labels);
}

Chain::Path Chain::best_path(const Board& board, int begin, int end, Deadline& deadline,
                             Labels& labels) {
  const int stride = board.stride;
  const int count = board.labels;
  forward_.resize(board.cell(end - begin));
  double* const first = forward_.data();
  double* const last = first + board.cell(end - begin - 1);
  const auto add = [&](double* row, const double* weights) {
    for (int label = 0; label < count; ++label) row[label] += weights[label];
  };
  std::copy_n(board.row(begin), stride, first);
  if (begin > 0) add(first, board.edges[begin - 1]->row(labels[begin - 1]));

  const int batch = std::max(1, (1 << 16) / (count * stride));
  int square = begin + 1;
  while (square < end) {
    const int stop = std::min(end, square + batch);
    vectorized([&board, first, begin, square, stop, count, stride] {
      double* out = first + board.cell(square - begin);
      const double* unary = board.row(square);
      for (int at = square; at < stop; ++at, out += stride, unary += stride) {
        max_plus(out - stride, count, board.edges[at - 1]->row(), stride,
                 [=](int lane, Lanes best) { store(out + lane, best + load(unary + lane)); });
      }
    });
    const bool late = deadline.spend(board.cell(stop - square) * count / kLanes);
    square = stop;
    if (late) break;
  }
  const Path path = square < end ? Path::kLegal : Path::kBest;
  std::vector<int> sources(square < end ? count : 0);
  for (; square < end; ++square) {
    double* out = first + board.cell(square - begin);
    hurried_step(board, *board.edges[square - 1], out - stride, board.row(square), sources, out);
    deadline.spend(stride);
  }

  if (end < board.squares) add(last, board.edges[end - 1]->column(labels[end]));
  return vectorized([&] {
    if (row_max(last, stride) == kBan) return Path::kNone;
    int label = labels[end - 1] = arg_max(last, stride);
    const double* row = last;
    for (int at = end - 2; at >= begin; --at) {
      row -= stride;
      prefetch_below(row);
      label = labels[at] = arg_max_sum(row, board.edges[at]->column(label), stride);
    }
    return path;
  });
}

void chain_max_marginals(const Board& board, const Values& unary, Deadline& deadline, Values& out) {
  const int stride = board.stride;
  copy_values(unary, out);
  Values ahead(unary.end() - stride, unary.end());
  Values next(stride);
  for (int at = 1; at < board.squares; ++at) {
    double* row = &out[board.cell(at)];
    vectorized([&] {
      max_plus(row - stride, board.labels, board.edges[at - 1]->row(), stride,
               [&](int lane, Lanes best) { store(row + lane, best + load(row + lane)); });
    });
    deadline.spend(board.cell(board.labels));
  }
  for (int at = board.squares - 2; at >= 0; --at) {
    double* row = &out[board.cell(at)];
    vectorized([&] {
      max_plus(ahead.data(), board.labels, board.edges[at]->column(), stride,
               [&](int lane, Lanes best) {
                 store(row + lane, best + load(row + lane));
                 store(&next[lane], best + load(&unary[board.cell(at) + lane]));
               });
    });
    std::swap(ahead, next);
    deadline.spend(board.cell(board.labels));
  }
}

void chain_probabilities(const Board& board, Deadline& deadline, double* out) {
  const int count = board.labels;
  const auto row_at = [&](int square) { return out + static_cast<std::size_t>(square) * count; };
  SumStep step(count, board.stride);
  std::fill_n(out, count, 0.0);
  for (int at = 0; at < board.squares; ++at) {
    if (at > 0) step(row_at(at - 1), board.edges[at - 1]->row(), row_at(at));
    for (int label = 0; label < count; ++label) row_at(at)[label] += board.row(at)[label];
    deadline.spend(board.cell(count));
  }
  std::vector<double> after(count, 0.0);
  std::vector<double> ahead(count);
  for (int at = board.squares - 1; at >= 0; --at) {
    for (int label = 0; label < count; ++label) {
      row_at(at)[label] += after[label];
      ahead[label] = after[label] + board.row(at)[label];
    }
    softmax(row_at(at), count);
    if (at > 0) step(ahead.data(), board.edges[at - 1]->column(), after.data());
    deadline.spend(board.cell(count));
  }
}

}  // namespace gugo
