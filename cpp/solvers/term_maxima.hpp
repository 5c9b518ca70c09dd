// A term's best value for each choice of one of its variables, given scores for the others.
#pragma once

#include <vector>

#include "regions/region.hpp"

namespace gugo {

class TermMaxima {
 public:
  // out[a] = the max, over assignments with choice a on `axis`, of the term's value plus
  // scores[argument.at + choice] for each other argument. `out` is a padded row.
  void operator()(const Region& region, const Region::Term& term, int axis, const double* scores,
                  double* out);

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
