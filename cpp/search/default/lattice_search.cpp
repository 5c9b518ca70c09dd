#include "search/default/lattice_search.hpp"

#include "solvers/lattice_prices.hpp"

namespace gugo {
namespace {

// A round of prices costs a Viterbi, and these beams about as much as ten of them.
constexpr int kQuickPriceRounds = 10;
constexpr std::size_t kNarrowestBeam = 4;
constexpr std::size_t kQuickBeam = 256;
// The widest beam has this many nodes on all squares together, which takes about a second.
constexpr std::size_t kMostBeamNodes = std::size_t{1} << 22;
constexpr std::size_t kWidestBeam = std::size_t{1} << 15;
// No price bounds an automaton, so on a long board its proof needs all its states on each square.
// This holds a grammar and some span rules at any length, in linear time.
constexpr std::size_t kBeamForAutomata = 1024;

}  // namespace

double LatticeSearch::run(const Board& board, Ranking& ranking, Deadline& deadline, Stats& stats) {
  try_quickly(board, ranking, deadline, stats);
  return try_thoroughly();
}

double LatticeSearch::try_quickly(const Board& board, Ranking& ranking, Deadline& deadline,
                                  Stats& stats) {
  ranking_ = &ranking;
  deadline_ = &deadline;
  stats_ = &stats;
  prices_.clear();
  lattice_.load(board);
  lattice_.look_back(prices_, deadline);
  open_ = lattice_.bound();
  width_ = kNarrowestBeam;
  return try_with(kQuickPriceRounds, kQuickBeam);
}

double LatticeSearch::try_thoroughly() {
  // New prices make the narrow beams worth another try.
  if (!prices_.empty()) width_ = kNarrowestBeam;
  return try_with(kThoroughPriceRounds, kWidestBeam);
}

double LatticeSearch::try_with(int rounds, std::size_t widest) {
  if (!is_open()) return open_;
  const Board& board = lattice_.board();
  const std::size_t affordable =
      std::max(kMostBeamNodes / std::max(board.squares, board.labels),
               board.automata.empty() ? kNarrowestBeam : kBeamForAutomata);
  widest = std::min(widest, affordable);
  if (!board.counts.empty()) tune_prices(lattice_, rounds, prices_, *ranking_, *deadline_);
  open_ = std::min(open_, lattice_.bound());
  for (bool last = false; !last && is_open(); width_ *= 8) {
    last = width_ >= widest;
    ++stats_->evaluations;
    open_ = std::min(open_, paths_.run(lattice_, std::min(width_, widest), *ranking_, *deadline_));
  }
  return open_;
}

}  // namespace gugo
