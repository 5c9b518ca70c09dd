// A chain's table and one SpanRelations, as the factors that relation_sums.hpp multiplies.
//
// A move to the next label either opens a span, and then pays for the types that came before, or
// is a step: it continues a span, or goes outside. Openings are many, so they lie in padded rows,
// with a column for each label that can open. A label has few steps, so those are listed.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "clues/relations.hpp"
#include "support/lists.hpp"

namespace gugo {

inline constexpr std::size_t kBitsOfAWord = std::numeric_limits<Word>::digits;

class RelationMoves {
 public:
  // What the relations recall: a bit for each type so far that matters, and the last span's type.
  // Inside a span the label tells that, so it is `none()`, as it is wherever nothing reads it.
  struct Memory {
    Word types;
    int last;
  };
  struct Step {
    int from, label;
    double weight;
  };

  // Returns false if the relations recall over 64 types, or all but ban a pair. Setting the same
  // again costs little.
  bool set(const SpanRelations& relations, const PairTable& edge);

  // The start counts as a label, after all others.
  int start() const { return labels_; }
  int none() const { return types_ + 1; }
  Memory first_memory() const { return {0, reads_last_ ? types_ : none()}; }
  Memory after(Memory memory, int from, int label) const {
    if (type_of_[label] >= 0) return {memory.types | mask_of_[label], none()};
    return {memory.types, reads_last_ && type_of_[from] >= 0 ? type_of_[from] : memory.last};
  }
  // Fills a row with what each opening pays for this memory.
  void find_costs(Memory memory, double* costs) const;
  // The factor for ending with this memory.
  double finish(Memory memory) const;

  // The table is scaled by exp(-shift()).
  double shift() const { return shift_; }
  std::span<const int> columns() const { return columns_; }
  int width() const { return width_; }
  // How many types are recalled, and the padded size of a row of floats for those and one more.
  int bits() const { return static_cast<int>(type_of_bit_.size()); }
  int depth() const { return padded_for<float>(bits() + 1); }
  // Of the label's type, or `bits()` if that is not recalled.
  int bit_of(int label) const { return bit_of_[label]; }

  // The chain's openings into a column, by label. The columns lie end to end.
  const double* openings_into(int column) const { return &into_[column * padded(labels_)]; }
  // A label's openings, less what they pay for its own type, which `find_costs` includes.
  const double* openings_from(int label) const { return &from_[label * width_]; }
  // What an opening pays for each recalled type.
  const float* costs_by_bit(int column) const { return &by_bit_[column * depth()]; }
  std::span<const Step> steps(int label) const { return steps_[label]; }
  // Those of every label but the start.
  std::span<const Step> steps_within() const {
    return steps_.all().first(steps_.all().size() - steps(start()).size());
  }

 private:
  struct Need {
    Word type;
    double factor;
  };

  bool read(const PairTable& edge);
  void fill_rows(const PairTable& edge);

  const SpanRelations* relations_ = nullptr;
  std::uint64_t serial_ = 0;
  std::vector<double> edge_;
  bool fits_ = false;

  int labels_ = 0, types_ = 0, width_ = 0;
  bool reads_last_ = false;
  double shift_ = 0;
  std::vector<int> columns_, type_of_bit_;
  std::vector<int> type_of_, bit_of_;  // by label
  std::vector<Word> mask_of_;          // by label
  AlignedScores into_, from_, after_bit_, after_last_;
  AlignedVector<float> by_bit_;
  Lists<Need> needs_;  // by bit, and then those of every sequence
  Word needy_ = 0;     // the types that have any
  Lists<Step> steps_;
};

}  // namespace gugo
