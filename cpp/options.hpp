// What a search is told, and what it reports.
#pragma once

#include <array>
#include <cstdint>

#include "support/limits.hpp"

namespace gugo {

// The default search.
struct SearchOptions {
  static constexpr std::int64_t kScaled = -1;

  std::int64_t simulations = kScaled;                // for a sequence
  double exploration = 1;                            // 0 is best-first
  bool settle = true;                                // strike labels before the search
  bool exact_solvers = true;                         // solve what is narrow by dynamic programming
  std::size_t exact_entries = std::size_t{1} << 24;  // `marginals` estimates past this
  std::size_t block_entries = 256;                   // the largest table in a sampler's step
  std::size_t lattice_width = std::size_t{1} << 13;  // the most states of counts on a square
};

// The paper's search.
struct PaperOptions {
  enum class Order { kJump, kLeftToRight, kRightToLeft };
  enum class Neighborhood { kGrid, kSequence };
  static constexpr int kToTheEnd = 0;

  std::int64_t simulations = 200;  // for a move
  double exploration = 1.4;
  double tau = 1;
  Order order = Order::kJump;
  bool single_candidate = true;
  bool neighbors_only = true;
  Neighborhood neighborhood = Neighborhood::kGrid;
  int max_depth = 4;
  bool memoize = true;
  bool reuse_tree = true;
};

struct Options {
  bool play_as_paper = false;
  SearchOptions search;
  PaperOptions paper;
  double time_limit = kInfinity;  // seconds for a sequence
  std::uint64_t seed = 0;
  std::size_t tree_bytes = kMaxTreeBytes;
};

// What `Stats::route` can name. search/default/default_search.cpp says when each runs.
enum class Solver {
  kViterbi,
  kLattice,
  kStretches,
  kPrices,
  kNarrowing,
  kRegions,
  kMessages,
  kElimination,
  kSpots,
  kTree,
  kFrozen,
  kFirstLegal,
  kPaper
};
inline constexpr std::array kSolverNames{
    "viterbi",     "lattice", "stretches", "prices", "narrowing",   "regions", "messages",
    "elimination", "spots",   "tree",      "frozen", "first_legal", "paper"};

struct Stats {
  void record(Solver solver) { route |= 1U << static_cast<unsigned>(solver); }

  std::uint32_t route = 0;  // a bit for each solver that ran
  std::int64_t simulations = 0;
  std::int64_t nodes = 0;
  std::int64_t evaluations = 0;
  std::int64_t cache_hits = 0;
  std::int64_t reused_nodes = 0;
};

}  // namespace gugo
