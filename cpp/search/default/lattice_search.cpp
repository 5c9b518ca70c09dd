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
// On a longer board, automata take so much off the bound that the best labeling drops few nodes,
// and beams between the narrowest and the widest would only repeat its work.
constexpr int kMostSquaresToWiden = 1000;
// Span relations have more states than any beam. So many nodes prove all but one in some hundreds
// of citations, and the rest would take most of a corpus's time, for labelings that they have.
constexpr std::size_t kBeamNodesForRelations = std::size_t{1} << 18;
constexpr std::size_t kBeamNodesForEachLabeling = std::size_t{1} << 14;
constexpr std::size_t kLeastBeamForRelations = 32;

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
  restart_beams();
  price(kQuickPriceRounds);
  if (!board.has_unpriced_states() || board.squares <= kMostSquaresToWiden)
    return widen_to(kQuickBeam);
  widen_to(kNarrowestBeam);
  width_ = kBeamForAutomata;
  return open_;
}

double LatticeSearch::try_thoroughly() {
  price(kThoroughPriceRounds);
  // New prices make the narrow beams worth another try.
  if (!prices_.empty()) restart_beams();
  return widen_to(kWidestBeam);
}

void LatticeSearch::restart_beams() {
  width_ = kNarrowestBeam;
  tried_ = 0;
}

void LatticeSearch::price(int rounds) {
  if (!is_open() || !lattice_.has_prices()) return;
  tune_prices(lattice_, rounds, prices_, *ranking_, *deadline_);
  open_ = std::min(open_, lattice_.bound());
}

std::size_t LatticeSearch::affordable_width() const {
  const Board& board = lattice_.board();
  const std::size_t width =
      std::max(kMostBeamNodes / std::max(board.squares, board.labels),
               !board.has_unpriced_states() ? kNarrowestBeam : kBeamForAutomata);
  if (!ranking_->full() || std::ranges::none_of(board.stateful, &StatefulTerm::is_vast))
    return width;
  const std::size_t wanted = ranking_->capacity();
  const std::size_t nodes = std::max(kBeamNodesForRelations, kBeamNodesForEachLabeling * wanted);
  return std::min(width, std::max(nodes / board.squares, kLeastBeamForRelations * wanted));
}

double LatticeSearch::widen_to(std::size_t widest) {
  for (bool last = false; !last && is_open(); width_ *= 8) {
    const std::size_t width = std::min({width_, widest, affordable_width()});
    // A beam hardly wider than the last at these prices would find the same.
    if (2 * width < 3 * tried_) break;
    last = width == widest;
    tried_ = width;
    ++stats_->evaluations;
    open_ = std::min(open_, paths_.run(lattice_, width, *ranking_, *deadline_));
  }
  return open_;
}

}  // namespace gugo
