// Compiled clues. Each is checked when it is made, never changes, and fits any board that it can.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "clues/stateful.hpp"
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
  // Throws InputError unless all members are among a board's labels.
  void check(int labels, const char* name) const;

 private:
  std::vector<int> members_;
  int width_ = 0;
  std::vector<std::uint8_t> mask_{0};  // ends in a 0 for all greater labels, to spare a branch
};

struct Clue {
  enum class Kind { kNames, kEmission, kBoundary, kPin, kTransition, kPattern, kLink, kStateful };

  // Whether all its squares are one, or two side by side.
  bool fits_chain() const;
  // As messages call it.
  const char* name() const;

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
  std::vector<LabelSet> sets;      // Pattern and Pin, one a square
  double weight = 0;               // Pattern
  std::unique_ptr<const StatefulClue> stateful;
  // What the chain holds of `stateful`, and whether that is all of it.
  std::vector<std::shared_ptr<const Clue>> on_chain;
  bool all_on_chain = false;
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
PlacedClue make_stateful(std::unique_ptr<const StatefulClue> stateful);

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

}  // namespace gugo
