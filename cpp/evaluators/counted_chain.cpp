#include "evaluators/counted_chain.hpp"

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

void CountedChain::load(const Board& board, Watch& watch) {
  board_ = &board;
  counters_.clear();
  first_.assign(board.labels + 2, 0);
  stretch_.assign(board.squares + 1, 0);
  int shift = 0;
  for (const CountTerm& term : board.counts) {
    counters_.push_back(counter_for(term, shift));
    shift += std::popcount(counters_.back().mask);
    for (const int label : term.clue->sets[0].members()) ++first_[label + 2];
    stretch_[term.begin] = stretch_[term.begin + 1] = stretch_[term.end - 1] = stretch_[term.end] =
        1;
  }
  std::partial_sum(first_.begin(), first_.end(), first_.begin());
  std::partial_sum(stretch_.begin(), stretch_.end(), stretch_.begin());
  counting_.resize(first_.back());
  for (int id = 0; id < std::ssize(counters_); ++id) {
    for (const int label : counters_[id].term.clue->sets[0].members()) {
      counting_[first_[label + 1]++] = id;
    }
  }
  if (zeros_.labels() != board.labels) zeros_.reset(board.labels);
  priced_ = false;
  look_back(watch);
}

void CountedChain::enter(int square) {
  square_ = square;
  edge_ = square > 0 ? board_->edges[square - 1] : &zeros_;
  if (watched_for_ != stretch_[square]) {
    watched_for_ = stretch_[square];
    watched_.clear();
    for (int id = 0; id < std::ssize(counters_); ++id) {
      const CountTerm& term = counters_[id].term;
      if (square < term.begin || square >= term.end) continue;
      if (square + 1 == term.end || counters_[id].quota.at_least > 0) watched_.push_back(id);
    }
  }
  if (!priced_) return;
  if (std::exchange(priced_for_, {edge_, stretch_[square]}) != priced_for_) {
    priced_edge_ = *edge_;
    for (const Counter& counter : counters_) {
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
void CountedChain::look_back(Watch& watch) {
  const Board& board = *board_;
  priced_for_ = {};
  watched_for_ = -1;
  bound_ = kInfinity;
  after_.resize(board.unary.size());
  ahead_.resize(board.unary.size());
  const int last = board.squares - 1;
  std::fill_n(&after_[board.cell(last)], board.stride, 0.0);
  std::copy_n(board.row(last), board.stride, &ahead_[board.cell(last)]);
  for (int square = last; square > 0; --square) {
    enter(square);
    const std::size_t cell = board.cell(square - 1);
    vectorized([&] {
      max_plus(&ahead_[cell + board.stride], board.labels, edge_->column(), board.stride,
               [&](int lane, Lanes best) {
                 store(&after_[cell + lane], best);
                 store(&ahead_[cell + lane], best + gugo::load(&board.unary[cell + lane]));
               });
    });
    if (watch.spend(board.cell(board.labels))) return;
  }
  enter(0);
  credit_ = 0;
  for (const Counter& counter : counters_) credit_ += counter.credit(0);
  bound_ = kBan;
  for (int label = 0; label < board.labels; ++label) {
    bound_ = std::max(bound_, credit_ + edge_->row()[label] + ahead_[label]);
  }
}

void CountedChain::best_path(Labels& labels) {
  labels.resize(board_->squares);
  for (int square = 0, label = 0; square < board_->squares; ++square) {
    enter(square);
    label = arg_max_sum(edge_->row(label), &ahead_[board_->cell(square)], board_->stride);
    labels[square] = label;
  }
}

// Each price moves against its count's miss by a step that grows while the miss keeps its sign and
// halves when it turns. That needs no knowledge of the scores' scale.
void CountedChain::tune_prices(Ranking& ranking, Watch& watch) {
  constexpr int kRounds = 40;
  std::vector<Counter> best = counters_;
  double least = bound_;
  std::vector<double> steps(counters_.size(), 0.0);
  Labels labels;
  priced_ = true;
  for (int round = 0; round < kRounds && !watch.expired(); ++round) {
    best_path(labels);
    ranking.offer(labels, board_->score(labels));
    bool moved = false;
    for (std::size_t id = 0; id < counters_.size(); ++id) {
      Counter& counter = counters_[id];
      const int count = counter.term.count(labels);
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
    look_back(watch);
    if (bound_ < least) {
      least = bound_;
      best = counters_;
    }
  }
  counters_ = best;
  look_back(watch);
  if (watch.expired()) bound_ = least;
}

}  // namespace gugo
