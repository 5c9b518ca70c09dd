#include "search/regions.hpp"

namespace gugo {
namespace {

// A scaled budget is about this much work, within these many simulations a region.
constexpr std::size_t kScaledWork = 100'000'000;
constexpr std::size_t kFewestSimulations = 16;

}  // namespace

double Regions::run(const Board& board, std::span<const int> reference, std::int64_t simulations,
                    const Options& options, Ranking& ranking, Watch& watch, Stats& stats) {
  board_ = &board;
  options_ = &options;
  ranking_ = &ranking;
  watch_ = &watch;
  stats_ = &stats;
  labels_.assign(reference.begin(), reference.end());
  index_.build(board);
  domains_.reset(board);
  if (options.search.settle) {
    domains_.settle(board, index_, labels_, std::max(0.0, ranking.slack()), watch);
  }
  if (watch.expired()) return kInfinity;
  groups_ = partition_.split(board, domains_);
  builder_.reset(board, index_, domains_);
  answers_.clear();
  runners_up_.clear();
  runner_labels_.clear();
  for (std::size_t group = 0; group < groups_.size(); ++group) answers_.push_back({group});

  // Every region gets its root before any gets a tree, unless there is no other to wait.
  for (Answer& answer : answers_) {
    if (answers_.size() == 1 || watch.expired()) break;
    search(answer, 0);
    if (!answer.legal && answer.excess == kBan) return kBan;
  }
  spend_on_open(simulations);

  const double score = board.score(labels_);
  ranking.offer(labels_, score);
  double gaps = 0;
  double nearest = kBan;
  for (const Answer& answer : answers_) {
    if (!answer.legal && answer.excess == kBan) return kBan;
    gaps += std::max(answer.excess, 0.0);
    nearest = std::max(nearest, std::min(answer.excess, 0.0));
  }
  if (score != kBan && ranking.capacity() > 1) offer_combinations();
  // With every region legal, a ban can only be among the settled squares, and so is on all.
  return gaps == kInfinity ? kInfinity : score + gaps + nearest;
}

void Regions::spend_on_open(std::int64_t simulations) {
  open_.clear();
  std::size_t cost = 0;
  for (Answer& answer : answers_) {
    if (answer.excess == kBan) continue;
    open_.push_back(&answer);
    cost += answer.cost;
  }
  if (simulations == 0 && answers_.size() > 1) return;
  // Small regions first: they tend to close early, and leave their share to the rest.
  std::ranges::sort(open_, {},
                    [](const Answer* answer) { return std::pair(answer->cost, answer->group); });
  const std::int64_t before = stats_->simulations;
  for (std::int64_t left = std::ssize(open_); Answer* answer : open_) {
    const Watch::Share share(*watch_, left);
    const std::int64_t budget = simulations - (stats_->simulations - before);
    open_cost_ = cost;
    if (!watch_->expired() && (budget != 0 || simulations <= 0)) {
      search(*answer,
             simulations == SearchOptions::kScaled ? simulations : (budget + left - 1) / left);
    }
    --left;
  }
}

void Regions::search(Answer& answer, std::int64_t simulations) {
  const Group& group = groups_[answer.group];
  const Region& region = builder_.build(group, labels_, *watch_);
  answer.cost = region.cost;
  if (simulations == SearchOptions::kScaled) {
    simulations = std::max(kScaledWork / std::max(open_cost_, region.cost), kFewestSimulations);
  }
  found_.reset(ranking_->capacity(), region.size(), ranking_->slack());
  region.read(labels_, assignment_);
  const double before = region.score(assignment_);
  found_.offer(assignment_, before);
  const double known = answer.legal ? before + answer.excess : kInfinity;
  double open = search_.run(region, simulations, *options_, found_, *watch_, *stats_);
  if (found_.capacity() == 1) open = std::min(open, known);

  answer.legal = !found_.empty();
  answer.excess = open <= found_.cutoff() ? kBan : open - found_.best();
  answer.first = runners_up_.size();
  for (std::size_t rank = 1; rank < found_.size(); ++rank) {
    region.write(found_.labels(rank), labels_);
    runners_up_.push_back({found_.best() - found_.score(rank), runner_labels_.size()});
    for (const int square : group.squares) runner_labels_.push_back(labels_[square]);
  }
  answer.end = runners_up_.size();
  if (answer.legal) region.write(found_.labels(0), labels_);
}

// Regions are independent, so losses add up. Folds in one region at a time, keeping the k least.
void Regions::offer_combinations() {
  const std::size_t capacity = ranking_->capacity();
  const auto loss_of = [&](int id) { return std::pair(combinations_[id].loss, id); };
  combinations_.assign(1, {0, -1, -1, 0});
  kept_.assign(1, 0);
  for (int id = 0; id < std::ssize(answers_); ++id) {
    const Answer& answer = answers_[id];
    const std::size_t count = kept_.size();
    const double most = count == capacity ? combinations_[kept_.back()].loss : ranking_->slack();
    for (std::size_t rank = 1; rank <= answer.end - answer.first; ++rank) {
      const RunnerUp& runner = runners_up_[answer.first + rank - 1];
      for (std::size_t k = 0; k < count && (k + 1) * (rank + 1) <= capacity; ++k) {
        const double loss = combinations_[kept_[k]].loss + runner.loss;
        if (loss >= most) break;
        combinations_.push_back({loss, kept_[k], id, runner.at});
        kept_.push_back(static_cast<int>(combinations_.size()) - 1);
      }
    }
    if (kept_.size() == count) continue;
    watch_->spend(20 * kept_.size());
    std::ranges::sort(kept_, {}, loss_of);
    kept_.resize(std::min(kept_.size(), capacity));
  }
  for (const int last : std::span(kept_).subspan(1)) {
    changed_ = labels_;
    for (int id = last; id != 0; id = combinations_[id].parent) {
      std::size_t at = combinations_[id].at;
      for (const int square : groups_[combinations_[id].answer].squares) {
        changed_[square] = runner_labels_[at++];
      }
    }
    ranking_->offer(changed_, board_->score(changed_));
    watch_->spend(board_->squares + board_->scopes.size() + ranking_->size());
  }
}

}  // namespace gugo
