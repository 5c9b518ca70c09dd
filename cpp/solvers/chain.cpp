#include "solvers/chain.hpp"

#include "kernels/max_plus.hpp"
#include "solvers/chain_pass.hpp"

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

}  // namespace

Chain::Path Chain::best_path(const Board& board, Deadline& deadline, LabelSequence& labels) {
  labels.resize(board.squares);
  return best_path(board, 0, board.squares, deadline, labels);
}

Chain::Path Chain::best_path(const Board& board, int begin, int end, Deadline& deadline,
                             LabelSequence& labels) {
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

  const std::ptrdiff_t step = stride;
  int square = 1 + chain_pass<MaxPlus>(
                       {count, begin, end - 1}, deadline,
                       [=](int at) { return first + (at - begin) * step; },
                       [edges = board.edges.data()](int at) { return edges[at - 1]->row(); },
                       [unary = board.row(0), step](int at, int lane, Lanes best) {
                         return best + load(unary + at * step + lane);
                       });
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

void chain_max_marginals(const Board& board, const AlignedScores& unary, Deadline& deadline,
                         AlignedScores& out) {
  const int last = board.squares - 1;
  const auto with_own = [&](int at, int lane, Lanes best) {
    return best + load(&unary[board.cell(at) + lane]);
  };
  copy_scores(unary, out);
  whole_chain_pass<MaxPlus>(
      {board.labels, 0, last}, deadline, [&](int at) { return &out[board.cell(at)]; },
      [&](int at) { return board.edges[at - 1]->row(); }, with_own);
  AlignedScores ahead(board.cell(2));
  std::copy_n(&unary[board.cell(last)], board.stride, &ahead[board.cell(last % 2)]);
  whole_chain_pass<MaxPlus>(
      {board.labels, last, 0}, deadline, [&](int at) { return &ahead[board.cell(at % 2)]; },
      [&](int at) { return board.edges[at]->column(); },
      [&](int at, int lane, Lanes best) {
        double* through = &out[board.cell(at) + lane];
        store(through, best + load(through));
        return with_own(at, lane, best);
      });
}

template <class T>
void BoardSum<T>::load(const Board& board) {
  slots_.clear();
  for (std::size_t edge = 0; edge < board.edges.size(); ++edge) {
    if (edge == 0 || board.edges[edge] != board.edges[edge - 1])
      slots_.push_back(board.edges[edge]);
  }
  std::ranges::sort(slots_);
  slots_.erase(std::unique(slots_.begin(), slots_.end()), slots_.end());
  if (tables_.size() < slots_.size()) tables_.resize(slots_.size());
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    tables_[slot].set(slots_[slot]->row(), board.labels, board.stride);
  }
  this->reset(board.squares, board.labels, tables_.data());
  for (int edge = 0; slots_.size() > 1 && edge + 1 < board.squares; ++edge) {
    const auto slot = std::ranges::lower_bound(slots_, board.edges[edge]) - slots_.begin();
    this->set_edge(edge, &tables_[slot]);
  }
  vectorized([&] {
    for (int at = 0; at < board.squares; ++at) {
      T* out = this->scores(at);
      for (int lane = 0; lane < board.stride; lane += kLanes) {
        const Lanes scores = gugo::load(board.row(at) + lane);
        for (int k = 0; k < kLanes; ++k) out[lane + k] = static_cast<T>(scores[k]);
      }
    }
  });
}

template class BoardSum<float>;
template class BoardSum<double>;

}  // namespace gugo
