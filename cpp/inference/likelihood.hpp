// The log-likelihood of gold labels, which may be known only in part, and its gradient:
//
//   log p(gold) = log Z(the labelings that gold allows) - log Z(all labelings)
//
// The gradient of log Z with respect to a score is its expected count (Lafferty et al. 2001; Tsuboi
// et al. 2008 for partial labels). Both sums are exact, or the value says that they cannot be.
#pragma once

#include <tuple>
#include <vector>

#include "inference/example.hpp"
#include "inference/marginals.hpp"

namespace gugo {

// A workspace.
class Likelihood {
 public:
  // Returns the example's value. Throws InputError for a gold label that is out of range. It bans
  // on the board what gold does not allow.
  template <class T>
  double run(Board& board, const Example<T>& example, Inference& inference,
             const Inference::FindLegal& find_legal, const Options& options, Deadline& deadline);

 private:
  template <class T>
  bool read_gold(const Board& board, const Example<T>& example);
  template <class T>
  double add_chain(const Board& board, const Example<T>& example, T sign, Deadline& deadline);

  std::vector<int> row_of_;  // by square
  LabelSequence gold_;
  std::tuple<BoardSum<float>, BoardSum<double>> chains_;
  std::vector<double> labels_, pairs_;
};

}  // namespace gugo
