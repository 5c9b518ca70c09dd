#include "solvers/lattice_product.hpp"

#include <bit>

namespace gugo {

void Product::load(const Board& board) {
  labels_ = board.labels;
  slots_.clear();
  for_each_count(board.stateful, [&](const CountTerm& count) {
    const auto& [clue, begin, end] = count;
    Slot& slot = slots_.emplace_back(Slot{clue, begin, end, clue->table(), &clue->quota});
    slot.upper = clue->quota.at_most < end - begin;
    slot.cap = count.cap();
  });
  for (const auto& [clue, begin, end] : board.stateful) {
    if (clue->as_count() == nullptr) slots_.push_back({clue, begin, end, clue->table(), nullptr});
  }
  by_begin_.clear();
  for (Slot& slot : slots_) by_begin_.push_back(&slot);
  std::ranges::sort(by_begin_, {}, [](Slot* at) { return std::pair(at->begin, at); });
  taken_.assign(1, {0, 0});
  for (Slot* slot : by_begin_) place(*slot);
  words_ = static_cast<int>(taken_.size());
  first_move_.clear();
}

// First fit. A word is free again once all windows in it have ended.
void Product::place(Slot& slot) {
  constexpr int kBits = 63;  // so that no shift is by 64
  const auto bits_for = [](int most) {
    return static_cast<int>(std::bit_width(static_cast<unsigned>(most)));
  };
  const int state_bits = slot.table == nullptr ? kBits : bits_for(slot.table->states() - 1);
  const int bits = state_bits + bits_for(slot.cap);
  const int words = slot.clue->traits().words;
  int word = 0;
  for (int free = 0; free < words; ++word) {
    if (word == std::ssize(taken_)) taken_.emplace_back(0, 0);
    if (taken_[word].second <= slot.begin) taken_[word].first = 0;
    free = taken_[word].first + bits <= kBits ? free + 1 : 0;
  }
  slot.word = word - words;
  const int shift = taken_[slot.word].first;
  slot.state = {shift, (Word{1} << state_bits) - 1};
  slot.counter = {shift + state_bits, (Word{1} << (bits - state_bits)) - 1};
  for (auto& [used, until] : std::span(taken_).subspan(slot.word, words)) {
    used += bits;
    until = std::max(until, slot.end);
  }
}

void Product::hand_over(const StatefulTerm& term, const SpanPass& pass) {
  std::ranges::find_if(slots_, [&](const Slot& slot) {
    return slot.clue == term.clue && slot.begin == term.begin && slot.end == term.end;
  })->pass = &pass;
}

double Product::credit() const {
  double sum = 0;
  for (const Slot& slot : slots_) {
    if (slot.pass != nullptr) continue;
    sum += slot.quota != nullptr ? slot.quota_credit(0)
                                 : StatefulTerm{slot.clue, slot.begin, slot.end}.top();
  }
  return sum;
}

void Product::enter(int square) {
  square_ = square;
  if (square == 0) {
    open_.clear();
    opened_ = 0;
  }
  bool changed = std::erase_if(open_, [&](const Slot* at) { return at->end <= square; }) > 0;
  for (; opened_ < by_begin_.size() && by_begin_[opened_]->begin == square; ++opened_) {
    open_.push_back(by_begin_[opened_]);
    changed = true;
  }
  if (first_move_.empty() || ((changed || square == 0) && open_ != listed_)) list_moves();
  watched_.clear();
  // Counts have too many keys for a memo, and their prices change.
  repeats_ = words_ == 1 && !moves_.empty() && slots_[0].quota == nullptr;
  for (Slot* slot : open_) {
    const int left = slot->end - 1 - square;
    bool quiet = slot->quota != nullptr && slot->quota->at_least == 0;
    if (slot->quota == nullptr && slot->table != nullptr) {
      slot->before = slot->table->completion(left + 1);
      slot->after = slot->table->completion(left);
      quiet = slot->table->is_steady(left);
      repeats_ = repeats_ && (quiet || slot->table->layered());
    }
    if (left == 0 || !quiet) watched_.push_back(slot);
  }
  if (repeats_) memos_.resize(1U << kMemoBits);
}

void Product::list_screens() {
  // A search comes to few of a larger automaton's states, so listing all would cost more than it
  // saves.
  constexpr int kMostStatesToScreen = 128;
  masks_a_state_ = (labels_ + kLabelsAMask - 1) / kLabelsAMask;
  screens_.clear();
  masks_.clear();
  for (const Slot* slot : open_) {
    if (slot->table == nullptr || !slot->table->traits().has_bans || slot->table->layered())
      continue;
    const int states = slot->table->states();
    if (states > kMostStatesToScreen) continue;
    const std::size_t first = masks_.size();
    screens_.emplace_back(slot, first);
    masks_.resize(first + static_cast<std::size_t>(states) * masks_a_state_, 0);
    for (int label = 0; label < labels_; ++label) {
      const Automaton::Arc* arcs = slot->table->arcs(0, label);
      std::uint32_t* mask = &masks_[first + label / kLabelsAMask];
      for (int state = 0; state < states; ++state, mask += masks_a_state_) {
        *mask |= (arcs[state].weight != kBan ? 1U : 0U) << (label % kLabelsAMask);
      }
    }
  }
}

void Product::list_moves() {
  listed_ = open_;
  stamp_ += kMaxLabels;
  list_screens();
  first_move_.assign(1, 0);
  moves_.clear();
  any_resets_ = false;
  resets_.assign(static_cast<std::size_t>(labels_) * words_, 0);
  for (int label = 0; label < labels_; ++label) {
    for (const Slot* slot : open_) {
      if (slot->table == nullptr || slot->table->layered()) continue;
      const Automaton& automaton = *slot->table;
      const Automaton::Effect effect = automaton.effect(label);
      // Only a count has the same completion in every state, so that a reset changes no credit.
      if (effect == Automaton::Effect::kReset && slot->quota != nullptr) {
        any_resets_ = true;
        resets_[label * words_ + slot->word] |= slot->state.mask << slot->state.shift;
      } else if (effect != Automaton::Effect::kIdle) {
        moves_.push_back({slot, automaton.arcs(0, label)});
      }
    }
    first_move_.push_back(static_cast<int>(moves_.size()));
  }
}

}  // namespace gugo
