// A chain with counts and no other clue, as a lattice: a state is a label and every count so far.
//
// A state's value is the score up to it plus a bound on what can follow, which comes from a
// backward pass over the chain. In that pass each unit of a count has a price (a Lagrange
// multiplier), and a state is credited with the price of the quota that it has left. Along a path
// the value never rises, and at the last square it is the path's score.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "board/board.hpp"
#include "solvers/ranking.hpp"
#include "support/deadline.hpp"

namespace gugo {

struct CountState {
  double value;
  std::uint64_t counts;  // packed
  int label;
  int parent;
};

class CountedChain {
 public:
  // Enough rounds for prices of any usual size to settle.
  static constexpr int kThorough = 40;

  static bool fits(const Board& board);

  // With all prices 0. The board must fit, and its factors are ignored.
  void load(const Board& board, Deadline& deadline);
  // Looks for the prices with the least bound, and offers the paths that it meets on the way.
  void tune_prices(int rounds, Ranking& ranking, Deadline& deadline);

  // The board's score, found faster: it reads only the counters of each square's label.
  double score(const Labels& labels);
  double bound() const { return bound_; }
  CountState start() const { return {credit_, 0, 0, -1}; }

  // Call before `successors` for each square in turn.
  void enter(int square);

  // Calls emit(state) for each state on the entered square that follows `from` with a value above
  // `floor`. Returns a bound on the values of the others.
  template <class Emit>
  double successors(const CountState& from, int parent, double floor, const Emit& emit) const {
    const double base =
        from.value - (square_ > 0 ? after_[board_->cell(square_ - 1) + from.label] : 0);
    const double* moves = moves_from(from.label);
    const double* ahead = &ahead_[board_->cell(square_)];
    double dropped = kBan;
    Lanes below = splat(kBan);
    // Few labels pass the floor, so they are found as bits, without a branch for each.
    constexpr int kBits = 32;
    for (int first = 0; first < board_->stride; first += kBits) {
      Lanes above = splat(0);
      Lanes bit{1, 2, 4, 8};
      for (int lane = first; lane < std::min(first + kBits, board_->stride); lane += kLanes) {
        const Lanes value = splat(base) + gugo::load(moves + lane) + gugo::load(ahead + lane);
        above = above + if_greater(value, splat(floor), bit, splat(0));
        below = greater(below, if_greater(value, splat(floor), splat(kBan), value));
        bit = bit * splat(1 << kLanes);
      }
      for (auto bits = static_cast<std::uint32_t>(total(above)); bits != 0; bits &= bits - 1) {
        const int label = first + std::countr_zero(bits);
        CountState next{base + moves[label] + ahead[label], from.counts, label, parent};
        advance(from.label, next);
        if (next.value > floor) {
          emit(next);
        } else {
          dropped = std::max(dropped, next.value);
        }
      }
    }
    return std::max(dropped, greatest(below));
  }

 private:
  struct Counter {
    CountTerm term;
    Quota quota;
    bool upper;        // it can be exceeded
    std::int64_t cap;  // its field stops here
    int shift;
    std::uint64_t mask;
    double price = 0;  // > 0 only with a lower limit, < 0 only with an upper one

    std::int64_t field(std::uint64_t counts) const {
      return static_cast<std::int64_t>((counts >> shift) & mask);
    }
    double credit(std::int64_t count) const {
      const std::int64_t limit = price < 0 ? quota.at_most : quota.at_least;
      return -price * static_cast<double>(std::max<std::int64_t>(limit - count, 0));
    }
  };

  static Counter counter_for(const CountTerm& term, int shift);
  void advance(int before, CountState& state) const;
  const double* moves_from(int label) const {
    return square_ > 0 ? edge_->row(label) : opening_.data();
  }
  void look_back(Deadline& deadline);
  void best_path(Labels& labels);

  const Board* board_ = nullptr;
  std::vector<Counter> counters_;
  std::vector<int> first_, counting_;  // the counters of each label
  std::vector<int> stretch_;           // by square: changes wherever the priced edge may
  std::vector<int> watched_;           // the counters to check on the entered square
  int watched_for_ = -1;
  bool priced_ = false;
  Values after_;  // the best priced score past each square and label
  Values ahead_;  // the same with the square's own
  double credit_ = 0;
  double bound_ = 0;
  int square_ = 0;
  const PairTable* edge_ = nullptr;  // into the entered square
  PairTable priced_edge_;
  Values opening_;         // the prices of the first square's labels
  std::vector<int> sums_;  // each count, of the last labeling scored
  std::pair<const PairTable*, int> priced_for_;
};

inline void CountedChain::advance(int before, CountState& state) const {
  for (int k = first_[state.label]; k < first_[state.label + 1]; ++k) {
    const Counter& counter = counters_[counting_[k]];
    if (!counter.term.counts(square_, before, state.label)) continue;
    const std::int64_t count = counter.field(state.counts);
    if (count < counter.cap) {
      state.counts += std::uint64_t{1} << counter.shift;
    } else if (counter.upper) {
      state.value += counter.quota.weight;
    }
    // The edge paid the price. That stands only for a unit that uses up credit.
    if (count >= (counter.price < 0 ? counter.cap : counter.quota.at_least)) {
      state.value -= counter.price;
    }
  }
  for (const int id : watched_) {
    const Counter& counter = counters_[id];
    const std::int64_t count = counter.field(state.counts);
    const int left = counter.term.end - 1 - square_;
    if (left == 0) {
      state.value += counter.quota.shortfall(count) - counter.credit(count);
      state.counts &= ~(counter.mask << counter.shift);
    } else if (counter.quota.shortfall(count + left) == kBan) {
      state.value = kBan;
    }
  }
}

// Finds the states of one square that have the same label and counts.
class StateTable {
 public:
  void clear(std::size_t most) {
    std::size_t size = 16;
    while (size < 2 * most) size *= 2;
    slots_.assign(size, kEmpty);
  }

  // Calls visit(index) for each state like `state`, and returns the slot where a new one's goes.
  template <class Visit>
  int& probe(const std::vector<CountState>& states, const CountState& state, const Visit& visit) {
    const std::uint64_t mixed =
        (state.counts * 0x9E3779B97F4A7C15ULL + state.label) * 0xBF58476D1CE4E5B9ULL;
    for (std::size_t at = mixed >> 32;; ++at) {
      int& slot = slots_[at & (slots_.size() - 1)];
      if (slot == kEmpty) return slot;
      if (states[slot].counts == state.counts && states[slot].label == state.label) visit(slot);
    }
  }

 private:
  static constexpr int kEmpty = -1;
  std::vector<int> slots_;
};

}  // namespace gugo
