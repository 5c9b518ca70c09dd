// Compiled clues. Each is checked when it is made, never changes, and fits any board that it can.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "clues/automaton.hpp"
#include "clues/relations.hpp"
#include "clues/table.hpp"

namespace gugo {

using Indices = std::vector<std::int64_t>;

class LabelSet {
 public:
  LabelSet() = default;
  LabelSet(const Indices& labels, const char* name);

  bool contains(int label) const { return mask_[std::min(label, width_)] != 0; }
  const std::vector<int>& members() const { return members_; }
  // One more than the greatest member.
  int width() const { return width_; }

 private:
  std::vector<int> members_;
  int width_ = 0;
  std::vector<std::uint8_t> mask_{0};  // ends in a 0 for all greater labels, to spare a branch
};

// The range that a Count asks for.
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
};

struct Clue {
  enum class Kind {
    kNames,
    kEmission,
    kBoundary,
    kPin,
    kTransition,
    kPattern,
    kLink,
    kCount,
    kAutomaton,
    kRelations
  };

  // Whether all its squares are one, or two side by side.
  bool fits_chain() const;

  Kind kind = Kind::kNames;
  std::uint64_t serial = 0;        // unlike its address, never reused
  int labels = 0;                  // the number of labels that it needs, or 0 if that is open
  Table table;                     // Emission (a layer a square), Transition, Link
  std::vector<double> start, end;  // Boundary; either may be empty
  std::vector<int> offsets;        // Transition, Pattern
  bool everywhere = true;          // or else only at `squares`
  std::vector<int> squares;        // starts; for Link, pairs; for Pin, positions
  std::vector<int> entries;        // `at` as given, if the table has a layer for each of them
  std::vector<double> weights;     // Link; empty for all ones
  std::vector<LabelSet> sets;      // Pattern and Pin, one a square; Count, one
  double weight = 0;               // Pattern
  Quota quota;                     // Count
  bool runs = false;               // Count
  Automaton automaton;             // Automaton, Count
  std::unique_ptr<const SpanRelations> relations;
  // What the chain holds of an Automaton or SpanRelations, and whether that is all of it.
  std::vector<std::shared_ptr<const Clue>> on_chain;
  bool all_on_chain = false;
  bool has_bans = false;  // Automaton, SpanRelations
};

// A clue on a board. It sees the squares from `begin` to `end` as the whole sequence.
struct PlacedClue {
  static constexpr int kToTheEnd = -1;

  PlacedClue within(std::int64_t start, std::int64_t stop) const;
  int stop(int squares) const { return end == kToTheEnd ? squares : end; }
  // Throws InputError unless the clue fits a board of this shape.
  void check(int squares, int labels) const;

  std::shared_ptr<const Clue> clue;
  int begin = 0;
  int end = kToTheEnd;
};

// As messages call it.
const char* name_of(Clue::Kind kind);

// Adds nothing to the score: says how many label names there are.
PlacedClue make_names(std::size_t count);
PlacedClue make_emission(const ArrayView& table);
PlacedClue make_boundary(const std::optional<ArrayView>& start,
                         const std::optional<ArrayView>& end);
PlacedClue make_pin(const Indices& squares, const std::vector<Indices>& allowed);
PlacedClue make_transition(const ArrayView& table, const std::optional<Indices>& offsets,
                           const std::optional<Indices>& at);
PlacedClue make_pattern(const std::vector<Indices>& labels, double weight,
                        const std::optional<Indices>& offsets, const std::optional<Indices>& at);
PlacedClue make_link(std::span<const std::int64_t> pairs, const ArrayView& table,
                     const std::optional<ArrayView>& weights);
PlacedClue make_count(const Indices& labels, const Quota& quota, bool runs);
PlacedClue make_automaton(const AutomatonTables& tables);
PlacedClue make_relations(IndexSpan types, const ArrayView& joins, const ArrayView& before,
                          const ArrayView& follows, const ArrayView& without);

// One use of a Transition, a Pattern or a Link.
struct Use {
  std::span<const int> squares;
  const double* table;  // null for a Pattern
  double weight;        // multiplies the table, or is what a match is worth
};

// `label_at(k)` is the label on the use's k-th square.
template <class LabelAt>
double value_of(const Clue& clue, const double* table, double weight, int arity,
                const LabelAt& label_at) {
  if (table == nullptr) {
    for (int k = 0; k < arity; ++k) {
      if (!clue.sets[k].contains(label_at(k))) return 0;
    }
    return weight;
  }
  std::size_t cell = 0;
  for (int k = 0; k < arity; ++k) cell = cell * clue.labels + label_at(k);
  return weight * table[cell];
}

// Calls visit(Use) for each use on a board that passed `check`. `scope` is scratch space.
template <class Visit>
void for_each_use(const PlacedClue& placed, int squares, std::vector<int>& scope,
                  const Visit& visit) {
  const Clue& clue = *placed.clue;
  if (clue.kind == Clue::Kind::kLink) {
    for (std::size_t k = 0; 2 * k < clue.squares.size(); ++k) {
      const int pair[] = {placed.begin + clue.squares[2 * k],
                          placed.begin + clue.squares[2 * k + 1]};
      visit(Use{pair, clue.table.layer(0), clue.weights.empty() ? 1 : clue.weights[k]});
    }
    return;
  }
  const bool dense = clue.kind == Clue::Kind::kTransition;
  const int starts = placed.stop(squares) - placed.begin - clue.offsets.back();
  scope.resize(clue.offsets.size());
  const auto use = [&](int start, std::size_t layer) {
    for (std::size_t k = 0; k < scope.size(); ++k)
      scope[k] = placed.begin + start + clue.offsets[k];
    visit(dense ? Use{scope, clue.table.layer(layer), 1} : Use{scope, nullptr, clue.weight});
  };
  if (clue.everywhere) {
    for (int start = 0; start < starts; ++start) use(start, start);
    return;
  }
  const bool by_entry = clue.table.layered && std::cmp_not_equal(clue.table.layers, starts);
  const std::vector<int>& listed = by_entry ? clue.entries : clue.squares;
  for (std::size_t k = 0; k < listed.size(); ++k) {
    if (listed[k] < starts) use(listed[k], by_entry ? k : listed[k]);
  }
}

// A Count on a board.
struct CountTerm {
  const Clue* clue;
  int begin, end;

  bool has(int label) const { return clue->sets[0].contains(label); }
  // Whether `label` on `square` adds one, after `before` on the square to its left.
  bool counts(int square, int before, int label) const {
    return square >= begin && square < end && has(label) &&
           !(clue->runs && square > begin && has(before));
  }
  int count(std::span<const int> labels) const {
    int sum = 0;
    const LabelSet& set = clue->sets[0];
    const int runs = clue->runs ? 1 : 0;
    for (int at = begin, before = 0; at < end; ++at) {
      const int own = set.contains(labels[at]) ? 1 : 0;
      sum += own & ~(std::exchange(before, own) & runs);
    }
    return sum;
  }
  double value(std::span<const int> labels) const { return clue->quota.value(count(labels)); }
};

// An Automaton or SpanRelations on a board, less the chain's share of it. Unlike a count it may add
// to a score, and one square may change its value by any amount.
struct AutomatonTerm {
  const Clue* clue;
  int begin, end;

  // A state is this many words, all 0 at the start.
  int words() const { return clue->relations ? clue->relations->words() : 1; }
  // Labels of one class act alike.
  int class_of(int label) const {
    return clue->relations ? clue->relations->class_of(label) : clue->automaton.class_of(label);
  }
  // Moves the state over a square. Returns what that adds, with the end's weight on the last.
  double step(Word* state, int square, int label) const;
  double value(std::span<const int> labels) const;
  // No labeling gets more from it.
  double top() const { return clue->relations ? 0 : clue->automaton.completion(end - begin)[0]; }
};

}  // namespace gugo
