// Penalties on how the spans of one sequence stand to each other.
//
// A span opens wherever a label has a type and does not join the label before it. With T types:
//
//   an opening of b   adds before[a, b] for each distinct type a opened earlier,
//                     and follows[a, b] for the last span's type a, which is T at the start;
//   the end           adds follows[a, T], and without[a, b] for each a present and b absent.
//                     Type T is always present.
//
// That is an automaton whose state is the set of types so far, the last type, and what may continue
// its span. It has 2^T states, so `step` works each one out when a search comes to it. What two
// adjacent spans add to each other, or a span to the end beside it, goes on the chain, where
// Viterbi sees it; `step` and `finish` give the rest. No weight is above 0, so the chain bounds the
// whole.
#pragma once

#include <bit>
#include <span>
#include <vector>

#include "clues/automaton.hpp"

namespace gugo {

class SpanRelations final : public StatefulClue {
 public:
  struct Fired {
    enum class Kind { kBefore, kFollows, kWithout };

    Kind kind;
    int first, second;
    std::vector<int> squares;  // of its spans, or all if it has none
    double weight;
  };

  struct Need {
    int type;
    double weight;
  };

  // Throws InputError for a bad shape or value.
  SpanRelations(IndexSpan types, const ArrayView& joins, const ArrayView& before,
                const ArrayView& follows, const ArrayView& without);

  double step(Word* state, int square, int label) const override;
  double finish(const Word* state) const override;
  double bound(const Word* /*state*/, int /*square*/, int /*left*/) const override { return 0; }
  ChainShare chain_share() const override;
  void explain(std::span<const int> labels, const AddTerm& add) const override;
  void add_discounts(const Word* state, std::vector<const double*>& rows) const override;
  double log_states(int squares) const override;

  // Each relation that adds something other than 0, the chain's share included.
  std::vector<Fired> fired(std::span<const int> labels) const;

  int types() const { return types_; }
  int type_of(int label) const { return type_of_[label]; }
  bool opens_after(int first, int second) const { return opens(tail_of_[first], second); }
  double before(int first, int second) const { return before_[first * types_ + second]; }
  double follows(int first, int second) const { return follows_[first * (types_ + 1) + second]; }
  std::span<const Need> needs(int type) const { return needs_[type]; }
  bool remembers(int type) const { return remembered_[type] != 0; }
  bool has_follows() const { return any_follows_; }

 private:
  int labels() const { return traits_.labels; }
  int words() const { return traits_.words; }
  bool joins(int tail, int label) const { return joins_[tail * labels() + label] != 0; }
  bool opens(int tail, int label) const { return type_of_[label] >= 0 && !joins(tail, label); }

  // From the lowest bit: the last label's tail, the last type plus 1 (0 at the start), the set.
  Word field_mask() const { return (Word{1} << field_bits_) - 1; }
  int last_type(const Word* state) const {
    const int field = static_cast<int>((state[0] >> field_bits_) & field_mask());
    return field == 0 ? types_ : field - 1;
  }
  int bit_of(int type) const { return 2 * field_bits_ + type; }
  template <class Visit>
  void for_each_type(const Word* state, const Visit& visit) const {
    for (int word = 0; word < words(); ++word) {
      Word bits = word == 0 ? state[0] >> bit_of(0) << bit_of(0) : state[word];
      for (; bits != 0; bits &= bits - 1) visit(64 * word + std::countr_zero(bits) - bit_of(0));
    }
  }
  void read_joins(const ArrayView& joins);
  void find_discounts();

  int types_ = 0;
  int field_bits_ = 0;
  std::vector<int> type_of_;
  // Labels that the same labels continue share a tail. Tail 0 is outside any span.
  std::vector<int> tail_of_;
  std::vector<std::uint8_t> joins_;  // (tails, labels)
  std::vector<double> before_, follows_;
  std::vector<std::vector<Need>> needs_;  // the entries of `without` other than 0, by row
  // States that differ only in what no weight reads are made one.
  std::vector<std::uint8_t> remembered_;  // by type
  // By earlier type: exp(before) for the labels that always open a span. Empty if all are 1.
  std::vector<AlignedScores> discounts_;
  bool any_follows_ = false;
};

}  // namespace gugo
