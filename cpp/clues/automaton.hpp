// A deterministic automaton over labels, with weights on its arcs.
//
// From state 0, each square's label picks an arc, which adds its weight and leads to the next
// state. The last state adds its final weight. There is one layer of arcs, or a layer for each
// square. Labels that act alike everywhere share a class.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "clues/stateful.hpp"

namespace gugo {

using IndexSpan = std::span<const std::int64_t>;

// An automaton as the caller gives it. The arrays belong to the caller.
struct AutomatonTables {
  IndexSpan next;                     // -1 for a ban
  std::vector<std::size_t> shape;     // (states, columns), or (layers, states, columns)
  std::optional<ArrayView> weights;   // the same shape
  std::optional<ArrayView> final;     // (states)
  std::optional<IndexSpan> classes;   // each label's column; without it, a column is a label
  std::optional<IndexSpan> layer_of;  // each square's layer, if there are layers
};

class Automaton final : public StatefulClue {
 public:
  struct Arc {
    double weight = 0;
    int next = 0;        // 0 on a ban
    bool ticks = false;  // adds one to a counter that is kept beside the state

    bool operator==(const Arc&) const = default;
  };
  // What a label does in every state: nothing, or no more than go to state 0, or anything else.
  enum class Effect : std::uint8_t { kIdle, kReset, kOther };

  // Throws InputError for a bad shape or value.
  explicit Automaton(const AutomatonTables& tables);
  // Ticks on each of `members`, or with `runs` on each that does not follow another.
  Automaton(std::span<const int> members, bool runs);

  double step(Word* state, int square, int label) const override {
    const Arc& arc = arcs(square, label)[*state];
    *state = arc.next;
    return arc.weight;
  }
  double finish(const Word* state) const override { return completions_[*state]; }
  double bound(const Word* state, int /*square*/, int left) const override {
    return completion(left)[static_cast<int>(*state)];
  }
  void check(int squares, int labels) const override;
  // All of the automaton if each label leads to one state only; else the pairs that it always bans.
  ChainShare chain_share() const override;
  const Automaton* table() const override { return this; }

  int states() const { return states_; }
  int labels() const { return static_cast<int>(class_of_.size()); }
  bool layered() const { return layered_; }
  int squares() const { return static_cast<int>(layer_of_.size()); }

  Effect effect(int label) const { return effects_[class_of(label)]; }
  // The arc from each state, for `label` on the clue's square number `at`.
  const Arc* arcs(int at, int label) const {
    return column(layered_ ? layer_of_[at] : 0, class_of(label));
  }
  double final(int state) const { return completions_[state]; }

  // A bound on what the last `left` squares and the final weight add, from each state s:
  //   completion(left)[s] >= arc.weight + completion(left - 1)[arc.next] for each arc from s.
  struct Completion {
    const double* row;
    double shift;

    double operator[](int state) const { return row[state] + shift; }
  };
  Completion completion(int left) const {
    const std::size_t row = std::min(left, converged_ ? rows_ - 1 : rows_);
    const bool beyond = !converged_ && left >= rows_;
    return {&completions_[row * states_], beyond ? top_arc_ * (left - rows_ + 1) : 0};
  }
  // Whether the square before the last `left` has the same arcs and completions as all earlier
  // ones.
  bool is_steady(int left) const { return converged_ && left + 1 >= rows_; }

 private:
  const Arc* column(int layer, int of_class) const {
    return &arcs_[(static_cast<std::size_t>(layer) * classes_ + of_class) * states_];
  }
  void read_arcs(const AutomatonTables& tables);
  void ban_useless_arcs();
  void find_effects();
  void find_completions();

  int states_ = 0;
  int classes_ = 0;
  bool layered_ = false;
  std::vector<int> layer_of_;
  std::vector<Arc> arcs_;        // (layers, classes, states)
  std::vector<Effect> effects_;  // by class, in the first layer
  // (rows, states), from the final weights on. Unless they converged, one more row holds the
  // greatest of the last, to which each further square can add `top_arc_`.
  std::vector<double> completions_;
  int rows_ = 1;
  bool converged_ = false;  // every later row would equal the last
  double top_arc_ = kBan;
};

}  // namespace gugo
