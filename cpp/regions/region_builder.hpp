// Writes one group of open squares out as a Region.
//
// Each open square becomes a variable over its labels that are left. Each clue becomes a term over
// its open squares, with the settled ones filled in, and one with a single open square is summed
// into that square's scores. So an assignment's score differs from the board's by a constant, as
// long as no clue joins the group to another open square, which is what Partition ensures.
#pragma once

#include <vector>

#include "regions/pair_pool.hpp"
#include "regions/partition.hpp"
#include "regions/region.hpp"

namespace gugo {

class RegionBuilder {
 public:
  // Call once for each board, before `build`.
  void reset(const Board& board, const ClueIndex& index, const Domains& domains);

  // Squares outside the group hold `labels`, all of which the domains must allow.
  // The region lasts until the next call. It is null if time ran out first.
  const Region* build(const Group& group, const LabelSequence& labels, Deadline& deadline);

 private:
  bool try_build(const Group& group, Deadline& deadline);
  void reserve(const Group& group);
  bool is_pool_full() const;
  bool is_before(int square, int variable) const {
    return variable_of_[square] >= 0 && variable_of_[square] < variable;
  }
  int add_variable(int size, int square);
  void add_square(int square);
  void add_edges(int variable);
  void add_table(const double* table, double weight);
  void add_factor(const Factor& factor, int variable);
  void add_pattern(const Factor& factor);
  int add_state(int size, int square);
  void add_tallies(const StatefulTerm& term);
  void add_unrolled(const StatefulTerm& term);
  void add_sums(const StatefulTerm& term);
  Region::Term& add_term(Region::Kind kind);
  void mark(Region::Argument& argument, const LabelSet& set);
  template <class Weight>
  void add_pair(int first, int second, PairPool::Recipe recipe, const Weight& weight);

  struct Open {
    int variable;
    std::size_t step;  // in the board's table; for a pattern, the place in it
  };

  const Board* board_ = nullptr;
  const ClueIndex* index_ = nullptr;
  const Domains* domains_ = nullptr;
  const int* labels_ = nullptr;
  // Tables are copied with only the labels that are left. Where that would take too much memory,
  // variables keep all labels, and terms share tables or else point at the board's.
  bool compact_ = true;
  bool sharing_ = false;  // pairs with the same entries have one table
  PairPool shared_;
  std::vector<int> names_;  // by variable, if sharing: of its labels
  Region region_;
  std::vector<int> variable_of_;  // by square; -1 outside the region
  // By variable: the earlier variable of its latest pair, and that pair's term.
  std::vector<std::pair<int, int>> pair_with_;
  std::vector<Open> open_;
  std::vector<int> changing_;
  std::vector<std::size_t> cells_, wider_;
};

}  // namespace gugo
