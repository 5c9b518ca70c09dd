// A term's best value for each choice of one of its variables, given scores for the others.
//
// This is the message of max-product belief propagation (Pearl 1988), for each kind of term:
//
//   table    The max over every combination of the others' choices that are not banned.
//   pattern  Two running maxima over the others, one argument at a time, so that the cost is
//   linear:
//            matching += its best match; broken = max(broken + its best, matching + its best miss).
//   tally    The max over the steps (state, counted or not), each of which has one next state.
//
// Each is exact, as the relaxation's bound needs, if no score is +inf.
#pragma once

#include <vector>

#include "regions/region.hpp"

namespace gugo {

class TermMaxima {
 public:
  // out[a] = the max, over assignments with choice a on `axis`, of the term's value plus
  // scores[argument.at + choice] for each other argument. `out` is a padded row.
  GUGO_APART void operator()(const Region& region, const Region::Term& term, int axis,
                             const double* scores, double* out);

 private:
  struct Partial {
    std::size_t cell;
    double score;
  };

  void of_table(const Region& region, const Region::Term& term, int axis, const double* scores,
                double* out);

  std::vector<Partial> partials_, wider_;
};

}  // namespace gugo
