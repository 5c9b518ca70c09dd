// Answers questions about p(y) = exp(score(y)) / Z, by the first of these that fits the board:
//
//   exact      the chain; the lattice, if no factor is left; elimination, region by region
//   estimates  the lattice, thinned; messages across the chain's weak edges; Gibbs sampling
//
// Wherever time or room runs out, the factors are frozen around a legal labeling.
#pragma once

#include <functional>
#include <vector>

#include "inference/region_sums.hpp"
#include "options.hpp"
#include "solvers/chain.hpp"
#include "solvers/lattice_sums.hpp"

namespace gugo {

// A workspace.
class Inference {
 public:
  // Gives a legal labeling, or none with a proof that there is none. It is called only if needed.
  using FindLegal = std::function<std::span<const int>()>;

  // Returns false, and leaves the posterior half written, if no exact method fits in room or time.
  // With log Z at -inf, no labeling is legal and the rest is not written.
  bool exact(const Board& board, const FindLegal& find_legal, const Options& options,
             Deadline& deadline, Posterior& posterior);

  // The same, but gives an estimate in place of false. It takes no request for pairs.
  void exact_or_close(const Board& board, const FindLegal& find_legal, const Options& options,
                      Deadline& deadline, Posterior& posterior);

 private:
  bool on_chain_or_lattice(const Board& board, const Options& options, Deadline& deadline,
                           Posterior& posterior);
  void on_chain(const Board& board, Deadline& deadline, Posterior& posterior);
  double chance_on_chain(int labels, const Events& events, std::size_t event);
  bool on_regions(const Board& board, const Options& options, Deadline& deadline,
                  Posterior& posterior);
  bool on_thinned_lattice(const Board& board, const Options& options, Deadline& deadline,
                          Posterior& posterior);
  void on_wide_regions(const Board& board, const Options& options, Deadline& deadline,
                       Posterior& posterior);
  void read_lattice(Posterior& posterior);
  bool take_legal(const FindLegal& find_legal, Posterior& posterior);

  BoardSum<double> chain_;
  std::vector<std::pair<int, double>> before_, reached_;  // labels, with the mass that ends in them
  LatticeSums lattice_;
  RegionSums regions_;
  LabelSequence legal_;
  std::vector<Group> wide_;  // the regions that `on_regions` left
};

// The squares by the margin of `best`'s label over the next in max-marginals, greatest first.
// Where a board is too wide for those, off-chain clues are frozen around `best`.
std::vector<int> certainty_order(const Board& board, const LabelSequence& best, Deadline& deadline);

}  // namespace gugo
