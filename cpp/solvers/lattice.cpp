#include "solvers/lattice.hpp"

#include <numeric>

#include "kernels/max_plus.hpp"
#include "solvers/chain_pass.hpp"

namespace gugo {

void Lattice::load(const Board& board, Backward backward) {
  board_ = &board;
  product_.load(board);
  const SpanScores* spans = backward == Backward::kChain ? nullptr : spans_.load(board);
  has_spans_ = spans != nullptr;
  if (has_spans_) product_.hand_over({spans, 0, board.squares}, spans_);
  prices_.clear();
  opening_.assign(board.stride, 0.0);
  bound_ = kInfinity;
  counts_.build(board.stateful, board.labels);
  stretch_.assign(board.squares + 1, 0);
  for (const CountTerm& count : counts()) {
    stretch_[count.begin] = stretch_[count.begin + 1] = stretch_[count.end] = 1;
  }
  std::partial_sum(stretch_.begin(), stretch_.end(), stretch_.begin());
}

const double* Lattice::moves_into(int square) {
  if (square == 0) return opening_.data();
  const PairTable* edge = board_->edges[square - 1];
  if (prices_.empty()) return edge->row();
  if (std::exchange(priced_for_, {edge, stretch_[square]}) != priced_for_) {
    priced_edge_.copy(*edge);
    for (std::size_t id = 0; id < prices_.size(); ++id) {
      if (prices_[id] == 0) continue;
      const CountTerm& count = counts()[id];
      for (const int label : count.members()) {
        for (int before = 0; before < board_->labels; ++before) {
          if (count.counts(square, before, label)) priced_edge_.add(before, label, prices_[id]);
        }
      }
    }
  }
  return priced_edge_.row();
}

//   after(i, a) = max over b of priced edge(a, b) + ahead(i + 1, b);  ahead = after + unary.
void Lattice::look_back(std::span<const double> prices, Deadline& deadline) {
  const Board& board = *board_;
  prices_.assign(prices.begin(), prices.end());
  priced_for_ = {};
  opening_.assign(board.stride, 0.0);
  for (int id = 0; id < std::ssize(counts()); ++id) {
    const double price = prices.empty() ? 0 : prices[id];
    product_.set_price(id, price);
    if (counts()[id].begin > 0) continue;
    for (const int label : counts()[id].members()) opening_[label] += price;
  }
  bound_ = kInfinity;
  after_.resize(board.unary.size());
  ahead_.resize(board.unary.size());
  if (has_spans_) return look_back_with_spans(deadline);
  const int last = board.squares - 1;
  std::fill_n(&after_[board.cell(last)], board.stride, 0.0);
  std::copy_n(board.row(last), board.stride, &ahead_[board.cell(last)]);
  const int reached = chain_pass<MaxPlus>(
      {board.labels, last, 0}, deadline, [&](int at) { return &ahead_[board.cell(at)]; },
      [&](int at) {
        if (prices_.empty()) return board.edges[at]->column();
        moves_into(at + 1);
        return priced_edge_.column();
      },
      [stride = board.cell(1), after = after_.data(), unary = board.unary.data()](int at, int lane,
                                                                                  Lanes reach) {
        store(after + at * stride + lane, reach);
        return reach + gugo::load(unary + at * stride + lane);
      });
  if (reached != 0) return;
  bound_ = kBan;
  for (int label = 0; label < board.labels; ++label) {
    bound_ = std::max(bound_, opening_[label] + ahead_[label]);
  }
  bound_ += product_.credit();
}

void Lattice::look_back_with_spans(Deadline& deadline) {
  const double best = spans_.run([this](int at) { return moves_into(at); }, after_, deadline);
  std::ranges::transform(after_, board_->unary, ahead_.begin(), std::plus<>());
  if (best != kInfinity) bound_ = best + product_.credit();
}

double Lattice::score(const LabelSequence& labels) {
  const std::vector<CountTerm>& counts = counts_.terms;
  sums_.assign(counts.size(), 0);
  for (int square = 0, before = 0; square < board_->squares; before = labels[square++]) {
    const int label = labels[square];
    for (const int id : counts_.by_label[label])
      sums_[id] += counts[id].counts(square, before, label) ? 1 : 0;
  }
  double sum = board_->chain_score(labels);
  for (std::size_t id = 0; const StatefulTerm& term : board_->stateful) {
    const bool counted = id < counts.size() && term.clue == counts[id].clue;
    sum += counted ? counts[id].clue->quota.value(sums_[id]) : term.value(labels);
    id += counted ? 1 : 0;
  }
  return sum;
}

void Lattice::best_path(LabelSequence& labels) {
  labels.resize(board_->squares);
  if (has_spans_) return best_path_with_spans(labels);
  vectorized([&] {
    for (int square = 0, label = 0; square < board_->squares; ++square) {
      label = arg_max_sum(moves_into(square) + board_->cell(label), ahead(square), board_->stride);
      labels[square] = label;
    }
  });
}

void Lattice::best_path_with_spans(LabelSequence& labels) {
  Word state = 0;
  for (int square = 0, before = 0; square < board_->squares; before = labels[square++]) {
    const double* moves = moves_into(square) + board_->cell(before);
    const Word from = state;
    double best = kBan;
    for (int label = 0; label < board_->labels; ++label) {
      Word next = from;
      double value = moves[label] + ahead(square)[label];
      if (value != kBan) value += spans_.advance(&next, square, label);
      if (value <= best) continue;
      best = value;
      labels[square] = label;
      state = next;
    }
  }
}

// A counting sort of the nodes.
void Lattice::group_by_key() {
  std::vector<Layer::Node>& nodes = from_.nodes;
  group_ends_.assign(1, 1);
  if (nodes.size() == 1) return;
  keys_.reset(product_.words(), nodes.size());
  group_of_.resize(nodes.size());
  group_ends_.assign(nodes.size() + 1, 0);
  for (std::size_t k = 0; k < nodes.size(); ++k) {
    keys_.draft(from_.states.key(nodes[k].state));
    group_of_[k] = keys_.intern(0);
    ++group_ends_[group_of_[k] + 1];
  }
  group_ends_.resize(keys_.size());
  std::partial_sum(group_ends_.begin(), group_ends_.end(), group_ends_.begin());
  grouped_.resize(nodes.size());
  for (std::size_t k = 0; k < nodes.size(); ++k) grouped_[group_ends_[group_of_[k]]++] = nodes[k];
  std::swap(nodes, grouped_);
}

}  // namespace gugo
