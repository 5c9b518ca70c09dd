#include "solvers/lattice_product.hpp"

#include <bit>

namespace gugo {

void Product::load(const Board& board) {
  labels_ = board.labels;
  machines_.clear();
  for (const CountTerm& count : board.counts) {
    const Quota& quota = count.clue->quota;
    const std::int64_t length = count.end - count.begin;
    Machine& machine = machines_.emplace_back(Machine{count.clue, count.begin, count.end});
    machine.is_count = true;
    machine.upper = quota.at_most < length;
    machine.cap =
        static_cast<int>(machine.upper ? quota.at_most : std::min(quota.at_least, length));
  }
  for (const AutomatonTerm& term : board.automata) {
    machines_.push_back({term.clue, term.begin, term.end});
  }
  by_begin_.clear();
  for (Machine& machine : machines_) by_begin_.push_back(&machine);
  std::ranges::sort(by_begin_, {}, [](Machine* at) { return std::pair(at->begin, at); });
  taken_.assign(1, {0, 0});
  for (Machine* machine : by_begin_) place(*machine);
  words_ = static_cast<int>(taken_.size());
  first_move_.clear();
}

// First fit. A word is free again once all windows in it have ended.
void Product::place(Machine& machine) {
  constexpr int kBits = 63;  // so that no shift is by 64
  const Clue& clue = *machine.clue;
  const auto bits_for = [](int most) {
    return static_cast<int>(std::bit_width(static_cast<unsigned>(most)));
  };
  const int state_bits = clue.relations ? kBits : bits_for(clue.automaton.states() - 1);
  const int bits = state_bits + bits_for(machine.cap);
  const int words = clue.relations ? clue.relations->words() : 1;
  int word = 0;
  for (int free = 0; free < words; ++word) {
    if (word == std::ssize(taken_)) taken_.emplace_back(0, 0);
    if (taken_[word].second <= machine.begin) taken_[word].first = 0;
    free = taken_[word].first + bits <= kBits ? free + 1 : 0;
  }
  machine.word = word - words;
  const int shift = taken_[machine.word].first;
  machine.state = {shift, (Word{1} << state_bits) - 1};
  machine.counter = {shift + state_bits, (Word{1} << (bits - state_bits)) - 1};
  for (auto& [used, until] : std::span(taken_).subspan(machine.word, words)) {
    used += bits;
    until = std::max(until, machine.end);
  }
}

double Product::credit() const {
  double sum = 0;
  for (const Machine& machine : machines_) {
    sum += machine.is_count ? machine.quota_credit(0)
                            : AutomatonTerm{machine.clue, machine.begin, machine.end}.top();
  }
  return sum;
}

void Product::enter(int square) {
  square_ = square;
  if (square == 0) {
    open_.clear();
    opened_ = 0;
  }
  bool changed = std::erase_if(open_, [&](const Machine* at) { return at->end <= square; }) > 0;
  for (; opened_ < by_begin_.size() && by_begin_[opened_]->begin == square; ++opened_) {
    open_.push_back(by_begin_[opened_]);
    changed = true;
  }
  if (first_move_.empty() || ((changed || square == 0) && open_ != listed_)) list_moves();
  watched_.clear();
  // Counts have too many keys for a memo, and their prices change.
  repeats_ = words_ == 1 && !moves_.empty() && !machines_[0].is_count;
  for (Machine* machine : open_) {
    const Clue& clue = *machine->clue;
    const int left = machine->end - 1 - square;
    bool quiet = machine->is_count && clue.quota.at_least == 0;
    if (clue.kind == Clue::Kind::kAutomaton) {
      machine->before = clue.automaton.completion(left + 1);
      machine->after = clue.automaton.completion(left);
      quiet = clue.automaton.is_steady(left);
      repeats_ = repeats_ && (quiet || clue.automaton.layered());
    }
    if (left == 0 || !quiet) watched_.push_back(machine);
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
  for (const Machine* machine : open_) {
    const Clue& clue = *machine->clue;
    const int states = clue.automaton.states();
    if (!clue.has_bans || clue.relations || clue.automaton.layered() ||
        states > kMostStatesToScreen) {
      continue;
    }
    const std::size_t first = masks_.size();
    screens_.emplace_back(machine, first);
    masks_.resize(first + static_cast<std::size_t>(states) * masks_a_state_, 0);
    for (int label = 0; label < labels_; ++label) {
      const Automaton::Arc* arcs = clue.automaton.arcs(0, label);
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
    for (const Machine* machine : open_) {
      const Automaton& automaton = machine->clue->automaton;
      if (machine->clue->relations || automaton.layered()) continue;
      const Automaton::Effect effect = automaton.effect(label);
      // Only a count has the same completion in every state, so that a reset changes no credit.
      if (effect == Automaton::Effect::kReset && machine->is_count) {
        any_resets_ = true;
        resets_[label * words_ + machine->word] |= machine->state.mask << machine->state.shift;
      } else if (effect != Automaton::Effect::kIdle) {
        moves_.push_back({machine, automaton.arcs(0, label)});
      }
    }
    first_move_.push_back(static_cast<int>(moves_.size()));
  }
}

}  // namespace gugo
