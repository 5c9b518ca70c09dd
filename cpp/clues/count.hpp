// A limit on how many squares, or runs of squares, hold one of some labels.
//
// It is a clue with a state like any other, but its states are as many as its limit, and those of
// several counts multiply. Unlike other clues it is a sum over squares, in any order, and three
// parts of the engine ask for it by name to use that:
//
//   prices        put a Lagrange multiplier on each unit, and so need no states at all;
//   tallies       work each step out from the sum, where a limit of thousands would not unroll;
//   paper's game  charges an excess as soon as it is certain, on a board filled in any order.
#pragma once

#include "clues/automaton.hpp"
#include "clues/clue.hpp"
#include "support/lists.hpp"

namespace gugo {

// The range that a count asks for.
struct Quota {
  static constexpr std::int64_t kNoLimit = INT64_MAX;

  std::int64_t at_least = 0;
  std::int64_t at_most = kNoLimit;
  double weight = kBan;

  double penalty(std::int64_t miss) const {
    return miss > 0 ? weight * static_cast<double>(miss) : 0;
  }
  double excess(std::int64_t count) const { return penalty(count - at_most); }
  double shortfall(std::int64_t count) const { return penalty(at_least - count); }
  double value(std::int64_t count) const { return excess(count) + shortfall(count); }
  // Over so many squares, a counter need go no higher than this.
  int cap(std::int64_t squares) const {
    return static_cast<int>(at_most < squares ? at_most : std::min(at_least, squares));
  }
};

class Count final : public StatefulClue {
 public:
  // Throws InputError for a bad label or quota.
  Count(const Indices& labels, const Quota& quota, bool runs);

  // A state is the count so far, doubled, plus 1 inside a run.
  double step(Word* state, int square, int label) const override;
  double finish(const Word* state) const override { return bound(state, 0, 0); }
  double bound(const Word* state, int square, int left) const override;

  void check(int /*squares*/, int labels) const override { set.check(labels, traits_.name); }
  bool binds(int squares) const override {
    return quota.weight < 0 && (quota.at_least > 0 || quota.at_most < squares);
  }
  double value(std::span<const int> labels) const override { return quota.value(count(labels)); }
  void explain(std::span<const int> labels, const AddTerm& add) const override;
  void add_pull(int own, std::span<double> gains) const override;
  const Automaton* table() const override { return &ticks_; }
  const Count* as_count() const override { return this; }

  int count(std::span<const int> labels) const;

  const LabelSet set;
  const Quota quota;
  const bool runs;

 private:
  Automaton ticks_;
};

// A count on a board.
struct CountTerm {
  const Count* clue;
  int begin, end;

  const std::vector<int>& members() const { return clue->set.members(); }
  bool has(int label) const { return clue->set.contains(label); }
  int cap() const { return clue->quota.cap(end - begin); }
  // Whether `label` on `square` adds one, after `before` on the square to its left.
  bool counts(int square, int before, int label) const {
    return square >= begin && square < end && has(label) &&
           !(clue->runs && square > begin && has(before));
  }
};

// Calls visit(CountTerm) for each of the terms that is a count.
template <class Visit>
void for_each_count(std::span<const StatefulTerm> terms, const Visit& visit) {
  for (const auto& [clue, begin, end] : terms) {
    if (const Count* count = clue->as_count()) visit(CountTerm{count, begin, end});
  }
}

// The counts among some terms, numbered in their order.
struct CountIndex {
  void build(std::span<const StatefulTerm> all, int labels);

  std::vector<CountTerm> terms;
  Lists<int> by_label;  // the numbers of those that count it
};

}  // namespace gugo
