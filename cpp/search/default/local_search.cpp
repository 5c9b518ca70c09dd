#include "search/default/local_search.hpp"

namespace gugo {
namespace {

// A step's largest table. At this size it costs about as much as a simulation of the tree.
constexpr std::size_t kBlockEntries = 256;
// Steps hold different variables, so one that gains nothing is not yet a summit.
constexpr int kPatience = 2;
// A shake changes a third of the squares, but no more than a few steps can put right.
constexpr int kMostShaken = 40;
// In a region of this many squares, a step's tables over all choices would take tens of megabytes.
// It keeps to each square's few most promising, which also lets it hold fewer squares.
constexpr int kNarrowedSquares = 4096;
constexpr int kPromisingChoices = 4;

}  // namespace

void LocalSearch::reset(const Region& region, const double* ceilings, std::uint64_t seed) {
  random_ = Random(seed);
  best_ = kBan;
  promising_.clear();
  if (region.squares < kNarrowedSquares) return;
  copy_scores(region.unary, promising_);
  std::vector<double> sorted;
  for (const Region::Variable& own : std::span(region.variables).first(region.squares)) {
    if (own.size <= kPromisingChoices) continue;
    sorted.assign(ceilings + own.at, ceilings + own.at + own.size);
    const auto least = sorted.begin() + (kPromisingChoices - 1);
    std::ranges::nth_element(sorted, least, std::greater<>());
    for (std::size_t at = own.at; at < own.at + own.size; ++at) {
      if (ceilings[at] < *least) promising_[at] = kBan;
    }
  }
}

bool LocalSearch::step(const Region& region, Elimination& elimination, Ranking& ranking,
                       Deadline& deadline) {
  const bool overtaken = ranking.best() > best_;
  if (overtaken || idle_ >= kPatience) {
    current_.assign(ranking.labels(0).begin(), ranking.labels(0).end());
    for (int left = overtaken ? 0 : std::min(kMostShaken, region.squares / 3); left > 0; --left) {
      const std::uint32_t id = random_.below(region.squares);
      current_[id] = static_cast<int>(random_.below(region.variables[id].size));
    }
    region.complete(current_);
    score_ = region.score(current_);
    idle_ = 0;
  }
  copy_scores(promising_, live_);
  for (int id = 0; id < region.squares && !live_.empty(); ++id) {
    const std::size_t at = region.variables[id].at + current_[id];
    live_[at] = region.unary[at];
  }
  const AlignedScores& live = live_.empty() ? region.unary : live_;
  if (!elimination.plan().make_narrow(region, live, kBlockEntries, current_, random_, deadline) ||
      !elimination.run(region, Elimination::Mode::kMax, deadline)) {
    return false;
  }
  elimination.best(current_);
  const double before = std::exchange(score_, region.score(current_));
  idle_ = score_ > before ? 0 : idle_ + 1;
  const bool kept = ranking.offer(current_, score_);
  best_ = ranking.best();
  return kept;
}

}  // namespace gugo
