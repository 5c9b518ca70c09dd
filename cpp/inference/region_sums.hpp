// Sums a board region by region, each by variable elimination.
//
// Regions are independent, so for any legal labeling y
//
//   log Z = score(y) - the sum over regions of log p(y's labels there),
//
// and a pair or an event that lies in several regions has the product of its parts' probabilities.
#pragma once

#include <span>
#include <vector>

#include "inference/posterior.hpp"
#include "regions/region_builder.hpp"
#include "solvers/elimination.hpp"

namespace gugo {

class RegionSums {
 public:
  // Splits the board, and writes the rows of the squares that have one label. It holds on to all
  // three, and the groups last, until the next call. The board's tallies must fit.
  std::span<const Group> begin(const Board& board, const LabelSequence& legal,
                               Posterior& posterior);

  const Region* build(const Group& group, Deadline& deadline) {
    return builder_.build(group, *legal_, deadline);
  }
  // Whether eliminating the region takes no more than `entries` table entries.
  bool fits(const Region& region, std::size_t entries, Deadline& deadline) {
    return elimination_.plan().make(region, region.unary, entries, deadline);
  }
  // After `fits`: writes the region's part of the posterior. Returns false if time ran out.
  bool sum(const Region& region, Deadline& deadline);

  // Completes the pairs and events from the rows. Where an event has squares that were not summed,
  // it takes the least likely of them, which is an upper bound.
  void finish();

 private:
  void index_events();
  void add_pairs(const Region& region);
  void weigh_events(const Region& region, Deadline& deadline);
  double share(std::size_t event, int square) const;

  const Board* board_ = nullptr;
  const LabelSequence* legal_ = nullptr;
  Posterior* posterior_ = nullptr;
  ClueIndex index_;
  Domains domains_;
  Partition partition_;
  RegionBuilder builder_;
  Elimination elimination_;
  AlignedScores rows_;
  Assignment assignment_;
  std::vector<bool> summed_, paired_;                 // by square, and by edge
  Lists<std::size_t> events_;                         // the events over each square
  std::vector<std::pair<std::size_t, int>> touches_;  // events, and their variables in a region
  std::vector<Elimination::Evidence> evidence_;
};

// Copies rows that are laid out as Region::unary to the board's squares and labels.
void scatter(const Region& region, const AlignedScores& rows, int stride, double* out);

}  // namespace gugo
