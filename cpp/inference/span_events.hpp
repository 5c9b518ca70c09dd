// "Exactly this span is there", as a few disjoint events.
//
// A label may be open (its span can go on) and may be a continuation (it can join an open label of
// its type). A span starts with a label that is no continuation, or with one that follows no open
// label of its type; it ends likewise. That makes four events at most.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "inference/posterior.hpp"
#include "support/lists.hpp"

namespace gugo {

class SpanSets {
 public:
  // `types` has each label's span type, or -1. `joins` is (labels, labels): whether the second
  // continues the first's span. Throws InputError unless that is so just where an open label meets
  // a continuation of its type, as in every scheme.
  SpanSets(std::span<const std::int64_t> types, std::span<const bool> joins);

  int labels() const { return static_cast<int>(type_of_.size()); }
  int type_of(int label) const { return type_of_[label]; }
  bool continues(int label) const { return continues_[label] != 0; }
  std::span<const int> labels_of(int type) const { return labels_of_[type + 1]; }
  bool joins(int first, int second) const {
    return (open_[first] & continues_[second]) != 0 && type_of_[first] == type_of_[second];
  }

  // Adds the events of each span that `labeling` has on the squares from `begin` to `end`, which no
  // span leaves, and after each span the number of events so far. The events last as long as this.
  void add_spans(std::span<const int> labeling, int begin, int end, Events& events,
                 std::vector<std::size_t>& stops) const;
  // Adds the event that the squares from `begin` on have these labels.
  void add_labels(int begin, std::span<const int> labeling, Events& events) const;

 private:
  // A type's sets: one for each pair of answers to "continuation?" and "open?", then these two.
  enum Answer : std::uint8_t { kNo, kYes, kEither, kAnswers };
  static constexpr int kNotOpen = kAnswers * kAnswers;
  static constexpr int kNoContinuation = kNotOpen + 1;
  static constexpr int kSets = kNoContinuation + 1;

  // Null for an empty set.
  Events::Set set(int type, int which) const;

  void add_span(int start, int stop, int type, bool at_begin, bool at_end, Events& events) const;

  std::vector<int> type_of_;                    // by label
  std::vector<std::uint8_t> open_, continues_;  // by label
  Lists<int> labels_of_;                        // by type, from -1
  std::vector<std::uint8_t> members_;           // (types, kSets, labels)
  std::vector<std::uint8_t> filled_;            // (types, kSets)
  std::vector<std::uint8_t> one_hot_;  // zeros around a 1: each label's own set is a window on it
};

}  // namespace gugo
