// All of a board's clues with a state run side by side, as one deterministic automaton.
//
// Its state is a key: each clue's state and counter, packed in as many words as they need. Clues
// whose windows do not meet share bits, which are 0 outside a window.
//
// A key is credited with a bound on what its clues can still add: each clue's own `bound`, or
// for a count the price of the quota that it has left. `advance` returns a step's weight plus
// the change in that credit, so the credit at the start and all steps sum to the clues' true value.
// With the price of its ticks, which the lattice puts on the edges, no step is above 0, whatever
// the signs of the weights. The exception is a clue that a SpanPass credits.
//
// Any clue can be stepped through its interface. One that has a table is stepped from that, which
// lets a label skip the clues that it does not move.
#pragma once

#include <vector>

#include "board/board.hpp"
#include "clues/count.hpp"
#include "solvers/span_pass.hpp"

namespace gugo {

inline constexpr int kLabelsAMask = 32;

class Product {
 public:
  // With all prices 0.
  void load(const Board& board);
  // For the board's count number `id`: above 0 only with a lower limit, below only with an upper.
  void set_price(int id, double price) { slots_[id].price = price; }

  // Lets the pass step and credit the board's term of this clue.
  void hand_over(const StatefulTerm& term, const SpanPass& pass);

  int words() const { return words_; }
  // Of the key at the start, which is all zeros.
  double credit() const;

  // Call before `advance` for each square in turn, from the first.
  void enter(int square);
  // A bit for each of the labels from `first` on, a multiple of kLabelsAMask: 0 only if it is
  // banned.
  std::uint32_t may_follow(const Word* key, int first) const {
    std::uint32_t bits = ~0U;
    for (const auto& [slot, at] : screens_) {
      bits &= masks_[at + slot->state.of(key[slot->word]) * masks_a_state_ + first / kLabelsAMask];
    }
    return bits;
  }
  // Moves the key over the entered square. After -inf it means nothing.
  double advance(Word* key, int label);

 private:
  struct Field {
    int shift = 0;
    Word mask = 0;

    int of(Word word) const { return static_cast<int>((word >> shift) & mask); }
    Word without(Word word) const { return word & ~(mask << shift); }
  };
  // One clue on its window.
  struct Slot {
    const StatefulClue* clue;
    int begin, end;
    const Automaton* table;
    const Quota* quota;  // of a count, whose table ticks the counter; else null
    const SpanPass* pass = nullptr;
    int word = 0;
    Field state{}, counter{};
    int cap = 0;         // the counter stops here
    bool upper = false;  // a tick past the cap is penalised
    double price = 0;
    Automaton::Completion before{}, after{};  // the entered square

    double quota_credit(std::int64_t count) const {
      const std::int64_t limit = price < 0 ? quota->at_most : quota->at_least;
      return -price * static_cast<double>(std::max<std::int64_t>(limit - count, 0));
    }
  };
  struct Move {
    const Slot* slot;
    const Automaton::Arc* arcs;
  };

  // What the listed moves did to a key of one word.
  struct Memo {
    Word key = 0, next = 0;
    double gain = 0;
    std::uint64_t stamp = 0;  // the listing's, plus the label
  };
  // Ten times the arcs of a grammar of citations, in 128 KB.
  static constexpr int kMemoBits = 12;

  void place(Slot& slot);
  double make_moves(Word* key, int label) const;
  void list_moves();
  void list_screens();
  double move(const Slot& slot, const Automaton::Arc* arcs, Word& word) const;
  static double call(const StatefulClue& clue, Word* state, int at, int left, int label);
  double watch(const Slot& slot, Word* key, int label) const;

  int labels_ = 0;
  int words_ = 1;
  int square_ = 0;
  std::vector<Slot> slots_;  // the board's counts, then its other clues
  std::vector<Slot*> by_begin_;
  std::vector<std::pair<int, int>> taken_;  // by word: how many bits, and until which square
  std::size_t opened_ = 0;                  // of `by_begin_`
  std::vector<Slot*> open_, listed_;
  // A label moves few of the open slots, so those are listed for each label.
  std::vector<int> first_move_;
  std::vector<Move> moves_;
  bool any_resets_ = false;
  // While automata are steady, each square repeats the moves of the one before.
  bool repeats_ = false;
  std::uint64_t stamp_ = 0;
  std::vector<Memo> memos_;
  // A grammar bans most labels in each state, so those are screened out before any is stepped.
  std::vector<std::pair<const Slot*, std::size_t>> screens_;  // with its first mask
  std::vector<std::uint32_t> masks_;
  int masks_a_state_ = 0;
  std::vector<Word> resets_;          // (labels, words): the bits that a label clears
  std::vector<const Slot*> watched_;  // those that any label may affect on the entered square
};

GUGO_INLINE double Product::move(const Slot& slot, const Automaton::Arc* arcs, Word& word) const {
  const int state = slot.state.of(word);
  const Automaton::Arc& arc = arcs[state];
  word = slot.state.without(word) | static_cast<Word>(arc.next) << slot.state.shift;
  if (slot.quota == nullptr) return arc.weight + (slot.after[arc.next] - slot.before[state]);
  if (!arc.ticks) return 0;
  const Quota& quota = *slot.quota;
  const int count = slot.counter.of(word);
  double gain = 0;
  if (count < slot.cap) {
    word += Word{1} << slot.counter.shift;
  } else if (slot.upper) {
    gain = quota.weight;
  }
  // The edge paid the price. That stands only for a tick that uses up credit.
  return count >= (slot.price < 0 ? slot.cap : quota.at_least) ? gain - slot.price : gain;
}

GUGO_INLINE double Product::call(const StatefulClue& clue, Word* state, int at, int left,
                                 int label) {
  const double credit = clue.bound(state, at, left + 1);
  double gain = clue.step(state, at, label);
  if (gain == kBan || credit == kBan) return kBan;
  if (left > 0) return gain + (clue.bound(state, at + 1, left) - credit);
  gain += clue.finish(state) - credit;
  std::fill_n(state, clue.traits().words, 0);
  return gain;
}

GUGO_INLINE double Product::watch(const Slot& slot, Word* key, int label) const {
  const int at = square_ - slot.begin;
  const int left = slot.end - 1 - square_;
  Word& word = key[slot.word];
  if (slot.table == nullptr) {
    return slot.pass != nullptr ? slot.pass->advance(&word, at, label)
                                : call(*slot.clue, &word, at, left, label);
  }
  double gain = 0;
  if (slot.quota != nullptr) {
    const int count = slot.counter.of(word);
    if (left > 0) return slot.quota->shortfall(count + left) == kBan ? kBan : 0;
    gain = slot.quota->shortfall(count) - slot.quota_credit(count);
  } else if (slot.table->layered() || slot.table->effect(label) == Automaton::Effect::kIdle) {
    gain = move(slot, slot.table->arcs(at, label), word);
  }
  if (left == 0) word = slot.counter.without(slot.state.without(word));
  return gain;
}

GUGO_INLINE double Product::make_moves(Word* key, int label) const {
  for (int k = 0; any_resets_ && k < words_; ++k) key[k] &= ~resets_[label * words_ + k];
  double gain = 0;
  for (int k = first_move_[label]; k < first_move_[label + 1]; ++k) {
    gain += move(*moves_[k].slot, moves_[k].arcs, key[moves_[k].slot->word]);
  }
  return gain;
}

GUGO_INLINE double Product::advance(Word* key, int label) {
  double gain = 0;
  if (repeats_) {
    const Word from = *key;
    const Word row = from * 0x9E3779B97F4A7C15ULL >> (64 - kMemoBits);
    Memo& memo = memos_[(row + label) & ((1U << kMemoBits) - 1)];
    if (memo.key != from || memo.stamp != stamp_ + label) {
      gain = make_moves(key, label);
      memo = {from, *key, gain, stamp_ + label};
    }
    *key = memo.next;
    gain = memo.gain;
  } else {
    gain = make_moves(key, label);
  }
  for (const Slot* slot : watched_) gain += watch(*slot, key, label);
  return gain;
}

}  // namespace gugo
