#include "solvers/lattice.hpp"

#include <bit>
#include <numeric>

#include "kernels/max_plus.hpp"

namespace gugo {

CountedChain::Counter CountedChain::counter_for(const CountTerm& term, int shift) {
  const Quota& quota = term.clue->quota;
  const std::int64_t length = term.end - term.begin;
  const bool upper = quota.at_most < length;
  const std::int64_t cap = upper ? quota.at_most : std::min(quota.at_least, length);
  const int bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(cap)));
  return {term, quota, upper, cap, shift, (std::uint64_t{1} << bits) - 1};
}

bool CountedChain::fits(const Board& board) {
  std::size_t bits = 0;
  for (const CountTerm& term : board.counts) bits += std::popcount(counter_for(term, 0).mask);
  return bits < 64;
}

void CountedChain::load(const Board& board, Deadline& deadline) {
  board_ = &board;
  counters_.clear();
  first_.assign(board.labels + 2, 0);
  stretch_.assign(board.squares + 1, 0);
  int shift = 0;
  for (const CountTerm& term : board.counts) {
    counters_.push_back(counter_for(term, shift));
    shift += std::popcount(counters_.back().mask);
    for (const int label : term.clue->sets[0].members()) ++first_[label + 2];
    stretch_[term.begin] = stretch_[term.begin + 1] = stretch_[term.end] = 1;
  }
  std::partial_sum(first_.begin(), first_.end(), first_.begin());
  std::partial_sum(stretch_.begin(), stretch_.end(), stretch_.begin());
  counting_.resize(first_.back());
  for (int id = 0; id < std::ssize(counters_); ++id) {
    for (const int label : counters_[id].term.clue->sets[0].members()) {
      counting_[first_[label + 1]++] = id;
    }
  }

  priced_ = false;
  look_back(deadline);
}

void CountedChain::enter(int square) {
  square_ = square;
  const int place = stretch_[square] + stretch_[square + 1];
  if (std::exchange(watched_for_, place) != place) {
    watched_.clear();
    for (int id = 0; id < std::ssize(counters_); ++id) {
      const CountTerm& term = counters_[id].term;
      if (square < term.begin || square >= term.end) continue;
      if (square + 1 == term.end || counters_[id].quota.at_least > 0) watched_.push_back(id);
    }
  }
  if (square == 0) return;
  edge_ = board_->edges[square - 1];
  if (!priced_) return;
  if (std::exchange(priced_for_, {edge_, stretch_[square]}) != priced_for_) {
    priced_edge_.copy(*edge_);
    for (const Counter& counter : counters_) {
      if (counter.price == 0) continue;
      for (const int label : counter.term.clue->sets[0].members()) {
        for (int before = 0; before < board_->labels; ++before) {
          if (counter.term.counts(square, before, label))
            priced_edge_.add(before, label, counter.price);
        }
      }
    }
  }
  edge_ = &priced_edge_;
}

// Leaves the bound at +inf if time runs out.
void CountedChain::look_back(Deadline& deadline) {
  const Board& board = *board_;
  priced_for_ = {};
  watched_for_ = -1;
  bound_ = kInfinity;
  after_.resize(board.unary.size());
  ahead_.resize(board.unary.size());
  const int last = board.squares - 1;
  std::fill_n(&after_[board.cell(last)], board.stride, 0.0);
  std::copy_n(board.row(last), board.stride, &ahead_[board.cell(last)]);
  const bool done = vectorized([&] {
    for (int square = last; square > 0; --square) {
      enter(square);
      double* after = &after_[board.cell(square - 1)];
      double* ahead = &ahead_[board.cell(square - 1)];
      const double* unary = board.row(square - 1);
      max_plus(ahead + board.stride, board.labels, edge_->column(), board.stride,
               [=](int lane, Lanes best) {
                 store(after + lane, best);
                 store(ahead + lane, best + gugo::load(unary + lane));
               });
      if (deadline.spend(board.cell(board.labels))) return false;
    }
    return true;
  });
  if (!done) return;
  credit_ = 0;
  opening_.assign(board.stride, 0.0);
  for (const Counter& counter : counters_) {
    credit_ += counter.credit(0);
    if (counter.term.begin > 0) continue;
    for (const int label : counter.term.clue->sets[0].members()) opening_[label] += counter.price;
  }
  bound_ = kBan;
  for (int label = 0; label < board.labels; ++label) {
    bound_ = std::max(bound_, credit_ + opening_[label] + ahead_[label]);
  }
}

double CountedChain::score(const Labels& labels) {
  sums_.assign(counters_.size(), 0);
  for (int square = 0, before = 0; square < board_->squares; before = labels[square++]) {
    const int label = labels[square];
    for (int k = first_[label]; k < first_[label + 1]; ++k) {
      sums_[counting_[k]] += counters_[counting_[k]].term.counts(square, before, label) ? 1 : 0;
    }
  }
  double sum = board_->chain_score(labels);
  for (std::size_t id = 0; id < sums_.size(); ++id) sum += counters_[id].quota.value(sums_[id]);
  return sum;
}

void CountedChain::best_path(Labels& labels) {
  labels.resize(board_->squares);
  vectorized([&] {
    for (int square = 0, label = 0; square < board_->squares; ++square) {
      enter(square);
      label = arg_max_sum(moves_from(label), &ahead_[board_->cell(square)], board_->stride);
      labels[square] = label;
    }
  });
}

// Each price moves against its count's miss by a step that grows while the miss keeps its sign and
// halves when it turns. That needs no knowledge of the scores' scale.
void CountedChain::tune_prices(int rounds, Ranking& ranking, Deadline& deadline) {
  std::vector<Counter> best = counters_;
  double least = bound_;
  std::vector<double> steps(counters_.size(), 0.0);
  Labels labels;
  priced_ = true;
  for (int round = 0; round < rounds && !deadline.expired(); ++round) {
    best_path(labels);
    ranking.offer(labels, score(labels));
    if (bound_ <= ranking.cutoff()) return;
    bool moved = false;
    for (std::size_t id = 0; id < counters_.size(); ++id) {
      Counter& counter = counters_[id];
      const int count = sums_[id];
      const std::int64_t low = counter.price < 0 ? counter.quota.at_most : counter.quota.at_least;
      const std::int64_t high = counter.price > 0 ? counter.quota.at_least : counter.quota.at_most;
      if (count >= low && count <= high) continue;
      const double way = count < low ? 1 : -1;
      steps[id] = steps[id] == 0 ? 0.5 * way : steps[id] * (steps[id] * way > 0 ? 1.4 : -0.4);
      const double price = counter.price + steps[id];
      counter.price = price * counter.price < 0 ? 0 : price;
      counter.price = std::clamp(counter.price, counter.quota.weight, -counter.quota.weight);
      moved = true;
    }
    if (!moved) break;
    look_back(deadline);
    if (bound_ < least) {
      least = bound_;
      best = counters_;
    }
  }
  if (bound_ == least) return;
  counters_ = std::move(best);
  look_back(deadline);
  if (deadline.expired()) bound_ = least;
}

}  // namespace gugo
