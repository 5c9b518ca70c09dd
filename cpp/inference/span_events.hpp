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

namespace gugo {

// One sequence's questions.
struct SpanQueries {
  std::vector<std::int64_t> spans;   // (start, stop, type) for each
  std::vector<std::int64_t> breaks;  // the squares into which no span continues, rising
};

class SpanSets {
 public:
  // `types` has each label's span type, or -1. `joins` is (labels, labels): whether the second
  // continues the first's span. Throws InputError unless that is so just where an open label meets
  // a continuation of its type, as in every scheme.
  SpanSets(std::span<const std::int64_t> types, std::span<const bool> joins);

  // Fills `events`, which last as long as this does, and each one's span. Throws InputError for a
  // span that does not fit the board.
  void list(const SpanQueries& queries, int squares, int labels, Events& events,
            std::vector<std::size_t>& owners) const;

 private:
  // A type's sets: one for each pair of answers to "continuation?" and "open?", then these two.
  enum Answer : std::uint8_t { kNo, kYes, kEither, kAnswers };
  static constexpr int kNotOpen = kAnswers * kAnswers;
  static constexpr int kNoContinuation = kNotOpen + 1;
  static constexpr int kSets = kNoContinuation + 1;

  // Null for an empty set.
  Events::Set set(std::int64_t type, int which) const;

  int labels_;
  std::int64_t types_ = 0;
  std::vector<std::uint8_t> members_;  // (types, kSets, labels)
  std::vector<std::uint8_t> filled_;   // (types, kSets)
};

}  // namespace gugo
