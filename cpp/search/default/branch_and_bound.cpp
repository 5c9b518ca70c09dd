#include "search/default/branch_and_bound.hpp"

#include <cmath>

#include "kernels/max_plus.hpp"

namespace gugo {
namespace {

// A round is a sweep each way. The root's bound serves every node, so it gets many; a node starts
// from its parent's messages, and needs few.
constexpr int kRootRounds = 60;
constexpr int kNodeRounds = 3;
// Sweeping stops when a round closes less than this share of the gap: a move then gains more.
constexpr double kRootStall = 0.02;
constexpr double kNodeStall = 0.2;
// With no labeling, or a very poor one, the gap counts as this wide, so that sweeping still stalls.
constexpr double kWidestGap = 100;
// Elimination may always have tables of this many entries at the end of the root, which takes about
// as long as setting up a tree.
constexpr std::size_t kCheapEntries = 50'000;
// The most simulations between two failing tries at local search, while the tree leaves over
// `kFarGap` of the root's gap, and after that.
constexpr std::int64_t kShortPause = 8;
constexpr std::int64_t kLongestPause = 256;
constexpr double kFarGap = 0.6;
// From this size on, a region's doubts may lie far enough apart to be solved one by one.
constexpr int kSpottySquares = 512;
// With over one variable in the first many in doubt, spots run together, and more sweeps cost less.
// Once sweeps have stalled, spots are tried up to one in the second many.
constexpr int kFewDoubts = 64;
constexpr int kManyDoubts = 8;

}  // namespace

double BranchAndBound::run(const Region& region, std::int64_t simulations, const Options& options,
                           Ranking& ranking, Deadline& deadline, Stats& stats) {
  region_ = &region;
  options_ = &options;
  ranking_ = &ranking;
  deadline_ = &deadline;
  stats_ = &stats;

  ++stats.evaluations;
  // A relaxation is not worth its sweeps on a tiny region, or where large tables make each sweep
  // as dear as elimination; and it cannot close a search for several labelings.
  const bool at_once =
      region.size() <= 2 || region.cost > 200 * region.message_cells || ranking.capacity() > 1;
  if (at_once && eliminate(region.unary, 8 * region.cost)) return kBan;
  spots_bound_ = kInfinity;
  if (!evaluate_root()) return kBan;
  return resume(simulations);
}

double BranchAndBound::resume(std::int64_t simulations) {
  const bool rooted = simulations == 0 || deadline_->expired();
  return std::min(spots_bound_, rooted ? relaxation_.bound() : grow_tree(simulations));
}

// Returns whether the region was narrow enough, and so is solved.
bool BranchAndBound::eliminate(const AlignedScores& live, std::size_t entries) {
  if (!options_->search.exact_solvers ||
      !elimination_.plan().make(*region_, live, entries, *deadline_)) {
    return false;
  }
  stats_->record(Solver::kElimination);
  return elimination_.run(*region_, Elimination::Mode::kMax, *deadline_) &&
         elimination_.rank(*ranking_, *deadline_);
}

// Returns whether anything is left to search.
bool BranchAndBound::evaluate_root() {
  stats_->record(Solver::kMessages);
  if (!relaxation_.start(*region_, *deadline_)) return false;
  const bool spotty = region_->squares >= kSpottySquares && region_->size() == region_->squares &&
                      ranking_->capacity() == 1 && options_->search.exact_solvers;
  const int rounds = options_->search.settle ? kRootRounds : 1;
  for (int round = 1; !deadline_->expired(); ++round) {
    const double before = relaxation_.bound();
    if (round > 1 && !relaxation_.sweep(true, ranking_->cutoff())) return false;
    if (!relaxation_.sweep(false, ranking_->cutoff())) return false;
    // Rounding a large region and looking for its spots costs as much as a round of sweeps.
    const bool rounded = !spotty || round <= 2 || round % (round < 12 ? 2 : 4) == 0;
    if (rounded && !offer_rounding()) return false;
    const double gap = relaxation_.bound() - std::max(ranking_->cutoff(), before - kWidestGap);
    const bool last =
        round == rounds ||
        (round > 1 && rounded && before - relaxation_.bound() <= kRootStall * std::abs(gap));
    if (spotty && rounded && !search_spots(region_->squares / (last ? kManyDoubts : kFewDoubts))) {
      return false;
    }
    // Elimination gets about as much work as the sweeps have had.
    const std::size_t entries = 4 * round * region_->cost + (last ? kCheapEntries : 0);
    if ((last || (round % 4 == 0 && !spotty)) && eliminate(relaxation_.state().rest, entries)) {
      return false;
    }
    if (last) break;
  }
  return true;
}

// Returns whether the position is still open.
bool BranchAndBound::offer_rounding() {
  if (deadline_->expired()) return true;
  relaxation_.round(assignment_);
  if (ranking_->capacity() == 1) region_->polish(assignment_, row_);
  ranking_->offer(assignment_, region_->score(assignment_));
  return relaxation_.bound() > ranking_->cutoff();
}

// Returns whether the region is still open.
bool BranchAndBound::search_spots(std::size_t most_doubts) {
  if (deadline_->expired()) return true;
  if (!spot_solver_) spot_solver_ = std::make_unique<BranchAndBound>();
  const auto solve = [&](const Region& spot, Ranking& found) {
    stats_->record(Solver::kSpots);
    return spot_solver_->run(spot, 0, *options_, found, *deadline_, *stats_);
  };
  const double bound =
      spots_.run(*region_, relaxation_.state(), solve, most_doubts, assignment_, *deadline_);
  if (spots_.any_solved()) ranking_->offer(assignment_, region_->score(assignment_));
  spots_bound_ = std::min(spots_bound_, bound);
  return bound > ranking_->cutoff();
}

double BranchAndBound::grow_tree(std::int64_t simulations) {
  stats_->record(Solver::kTree);
  tree_.reset();
  local_search_.reset(*region_, relaxation_.ceilings(0), options_->seed);
  unused_.clear();
  made_ = 0;
  root_.copy(relaxation_.state());
  const int variable = contested_square();
  if (variable < 0) return kBan;
  expand(kRoot, variable);

  std::int64_t pause = 1;  // between tries at local improvement; it grows while they fail
  std::int64_t next_improvement = 1;
  std::int64_t next_elimination = 64;
  for (std::int64_t done = 0; done < simulations; ++done) {
    if (best_edge(kRoot) <= ranking_->cutoff() || deadline_->expired() ||
        bytes() + root_.bytes() > options_->tree_bytes) {
      break;
    }
    ++stats_->simulations;
    if (done >= next_improvement && !ranking_->empty() && options_->search.exact_solvers) {
      // While the tree has closed little of the gap, it is no better hope than local search.
      const double cutoff = ranking_->cutoff();
      const bool far = best_edge(kRoot) - cutoff > kFarGap * (root_.bound - cutoff);
      const bool gained = local_search_.step(*region_, elimination_, *ranking_, *deadline_);
      pause = gained ? 1 : std::min(pause + pause / 2 + 1, far ? kShortPause : kLongestPause);
      next_improvement = done + pause;
      continue;
    }
    simulate();
    if (done >= next_elimination) {
      // Elimination gets as much work as the tree has had, so neither can lose much to the other.
      next_elimination *= 4;
      relaxation_.state().copy(root_);
      if (!relaxation_.sweep(true, ranking_->cutoff()) ||
          eliminate(relaxation_.state().rest, done * region_->cost)) {
        return kBan;
      }
    }
  }
  return best_edge(kRoot);
}

void BranchAndBound::simulate() {
  const double scale = 1 / std::clamp(best_edge(kRoot) - ranking_->cutoff(), 1e-6, 1e6);
  path_.clear();
  for (NodeId node = kRoot; node != kNoNode; node = tree_.child(path_.back().edge)) {
    path_.push_back({node, select(node, scale)});
  }
  const auto [parent, edge] = path_.back();
  const Node from = tree_.node(parent).payload;
  relaxation_.state().copy(saved_[from.saved]);
  const bool open = evaluate(from.variable, static_cast<int>(tree_.move(edge)));
  if (deadline_->expired() && open) return;
  const int variable = open ? contested_square() : -1;
  double bound = kBan;
  if (variable >= 0) {
    const NodeId child = tree_.add_child(edge);
    expand(child, variable);
    bound = best_edge(child);
  }

  for (auto step = path_.rbegin(); step != path_.rend(); ++step) {
    tree_.visit(*step);
    tree_.value(step->edge) = std::min(tree_.value(step->edge), bound);
    bound = best_edge(step->node);
  }
  const auto& node = tree_.node(parent);
  for (EdgeId other = node.first; other < node.first + node.count; ++other) {
    if (tree_.child(other) == kNoNode && tree_.value(other) > ranking_->cutoff()) return;
  }
  unused_.push_back(from.saved);
}

EdgeId BranchAndBound::select(NodeId id, double scale) {
  // Depth-first finds a first labeling soonest, and closes subtrees, which frees their memory.
  const bool dive = !ranking_->full() || 2 * bytes() > options_->tree_bytes;
  const auto& node = tree_.node(id);
  for (EdgeId edge = node.first; edge < node.first + node.count; ++edge) {
    if (tree_.value(edge) <= ranking_->cutoff()) {
      tree_.value(edge) = kBan;
    } else if (dive && tree_.child(edge) != kNoNode) {
      return edge;
    }
  }
  return tree_.select(id, options_->search.exploration, best_edge(id), scale);
}

// Returns whether the position after the move is still open.
bool BranchAndBound::evaluate(int variable, int choice) {
  ++stats_->nodes;
  ++stats_->evaluations;
  const double cutoff = ranking_->cutoff();
  if (!relaxation_.play(variable, choice, cutoff)) return false;
  for (int round = 0; round < kNodeRounds; ++round) {
    const double before = relaxation_.bound();
    if (!relaxation_.sweep(true, cutoff) || !relaxation_.sweep(false, cutoff)) return false;
    if (before - relaxation_.bound() < kNodeStall * (relaxation_.bound() - cutoff)) break;
  }
  return offer_rounding();
}

// The square with the most open neighbours and the least clear label, or -1 on a full board.
// Neighbours count for far more: filling a busy square cuts the most cycles. The weights were tuned
// on random frustrated boards; the offsets keep a square with neither from scoring 0.
int BranchAndBound::contested_square() const {
  const std::vector<std::uint8_t>& fixed = relaxation_.state().fixed;
  int best = -1;
  double most = 0;
  for (int id = 0; id < region_->squares; ++id) {
    if (fixed[id] != 0) continue;
    double degree = 0.1;
    for (const Region::Touch& touch : region_->touches_of(id)) {
      degree += touch.other < 0 || fixed[touch.other] == 0 ? 1 : 0;
    }
    const std::span ceilings(relaxation_.ceilings(id), region_->variables[id].size);
    const double top = std::ranges::max(ceilings);
    double doubt = -0.9;  // about the number of labels that rival the best
    for (const double ceiling : ceilings)
      doubt += 1 / (1 + 0.3 * (top - ceiling) * (top - ceiling));
    const double contest = degree * degree * degree * doubt;
    if (contest > most) {
      most = contest;
      best = id;
    }
  }
  return best;
}

void BranchAndBound::expand(NodeId node, int variable) {
  if (unused_.empty()) {
    if (made_ == std::ssize(saved_)) saved_.emplace_back();
    unused_.push_back(made_++);
  }
  tree_.node(node).payload = {variable, unused_.back()};
  saved_[unused_.back()].copy(relaxation_.state());
  unused_.pop_back();

  const Region::Variable& own = region_->variables[variable];
  const double* ceilings = relaxation_.ceilings(variable);
  const double top = *std::max_element(ceilings, ceilings + own.size);
  double sum = 0;
  for (int choice = 0; choice < own.size; ++choice) sum += std::exp(ceilings[choice] - top);
  tree_.reserve(node, own.size);
  for (int choice = 0; choice < own.size; ++choice) {
    if (relaxation_.state().rest[own.at + choice] == kBan) continue;
    tree_.add_edge(node, choice, std::exp(ceilings[choice] - top) / sum,
                   std::min(ceilings[choice], relaxation_.bound()));
  }
}

double BranchAndBound::best_edge(NodeId id) const {
  const auto& node = tree_.node(id);
  double best = kBan;
  for (EdgeId edge = node.first; edge < node.first + node.count; ++edge) {
    best = std::max(best, tree_.value(edge));
  }
  return best;
}

std::size_t BranchAndBound::bytes() const {
  return tree_.bytes() + (made_ - unused_.size()) * root_.bytes();
}

}  // namespace gugo
