#include "search/default/local_search.hpp"

namespace gugo {
namespace {

constexpr std::size_t kBlockEntries = 256;
constexpr int kPatience = 2;
constexpr int kMostShaken = 40;

}  // namespace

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
  if (!elimination.plan().make_narrow(region, region.unary, kBlockEntries, current_, random_,
                                      deadline) ||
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
