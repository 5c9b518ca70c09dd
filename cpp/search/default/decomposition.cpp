#include "search/default/decomposition.hpp"

namespace gugo {
namespace {

// A scaled budget is this many table entries a sweep, summed over its simulations: about
// half a second. A region that this leaves few still gets some, for local search to work with: this
// many, or down to a quarter where they alone would pass the budget.
constexpr std::size_t kScaledWork = 100'000'000;
constexpr std::size_t kFewestSimulations = 16;
// It is this many times larger where the only other outcome is a BudgetError.
constexpr int kLastResort = 16;
// A root that struck one label in this many is worth building again without them.
constexpr std::size_t kStruckToRebuild = 16;
// The share of a score that its sum may be off by: some hundreds of roundings.
constexpr double kRounding = 1e-13;

}  // namespace

double Decomposition::run(const Board& board, std::span<const int> reference,
                          std::int64_t simulations, const Options& options, Ranking& ranking,
                          Deadline& deadline, Stats& stats) {
  board_ = &board;
  options_ = &options;
  ranking_ = &ranking;
  deadline_ = &deadline;
  stats_ = &stats;
  labels_.assign(reference.begin(), reference.end());
  index_.build(board);
  domains_.reset(board);
  if (options.search.settle) {
    domains_.settle(board, index_, labels_, std::max(0.0, ranking.slack()), spare_, deadline);
  }
  if (deadline.expired()) return kInfinity;
  groups_ = partition_.split(board, domains_);
  builder_.reset(board, index_, domains_);
  answers_.clear();
  runners_up_.clear();
  runner_labels_.clear();
  for (std::size_t group = 0; group < groups_.size(); ++group) answers_.push_back({group});

  // Every region gets its root before any gets a tree. The largest is last, to keep its root.
  const auto size_of = [&](const Answer& answer) { return groups_[answer.group].squares.size(); };
  if (!answers_.empty())
    std::swap(*std::ranges::max_element(answers_, {}, size_of), answers_.back());
  rooted_ = nullptr;
  for (Answer& answer : answers_) {
    if (deadline.expired()) break;
    search(answer, 0);
    if (!answer.legal && answer.excess == kBan) return kBan;
  }
  if (simulations != 0) spend_on_open(simulations);

  const double score = board.score(labels_);
  ranking.offer(labels_, score);
  double gaps = 0;
  double nearest = kBan;
  for (const Answer& answer : answers_) {
    if (!answer.legal && answer.excess == kBan) return kBan;
    gaps += std::max(answer.excess, 0.0);
    nearest = std::max(nearest, std::min(answer.excess, 0.0));
  }
  if (score != kBan && ranking.capacity() > 1 && !offer_combinations()) nearest = 0;
  // With every region legal, a ban can only be among the settled squares, and so is on all.
  if (gaps == kInfinity) return kInfinity;
  return score == kBan ? kBan
                       : score + gaps + nearest + (gaps > 0 ? kRounding * std::abs(score) : 0);
}

void Decomposition::spend_on_open(std::int64_t simulations) {
  open_.clear();
  open_cost_ = 0;
  for (Answer& answer : answers_) {
    if (answer.excess == kBan) continue;
    open_.push_back(&answer);
    open_cost_ += answer.cost;
  }
  // Small regions first: they tend to close early, and leave their share to the rest.
  std::ranges::sort(open_, {},
                    [](const Answer* answer) { return std::pair(answer->cost, answer->group); });
  const std::int64_t before = stats_->simulations;
  for (std::int64_t left = std::ssize(open_); Answer* answer : open_) {
    const Deadline::Share share(*deadline_, left);
    const std::int64_t budget = simulations - (stats_->simulations - before);
    const bool scaled = simulations == SearchOptions::kScaled;
    if (!deadline_->expired() && (scaled || budget > 0)) {
      search(*answer, scaled ? simulations : (budget + left - 1) / left);
    }
    --left;
  }
}

void Decomposition::search(Answer& answer, std::int64_t simulations) {
  const Group& group = groups_[answer.group];
  const bool resumed = std::exchange(rooted_, nullptr) == &answer;
  if (!resumed) region_ = builder_.build(group, labels_, *deadline_);
  if (region_ == nullptr) return;
  const Region& region = *region_;
  const bool scaled = simulations == SearchOptions::kScaled;
  if (scaled) {
    const std::size_t work = kScaledWork * answer.cost / open_cost_;
    const std::size_t fewest =
        std::clamp(kScaledWork / region.cost, kFewestSimulations / 4, kFewestSimulations);
    simulations = static_cast<std::int64_t>(std::max(work / region.cost, fewest));
  }
  answer.cost = region.cost;
  found_.reset(ranking_->capacity(), region.size(), ranking_->slack());
  region.read(labels_, assignment_);
  const double before = region.score(assignment_);
  found_.offer(assignment_, before);
  const double known = answer.legal ? before + answer.excess : kInfinity;
  double open = resumed ? search_.resume(simulations)
                        : search_.run(region, simulations, *options_, found_, *deadline_, *stats_);
  if (scaled && found_.empty() && open != kBan) {
    open = search_.run(region, kLastResort * simulations, *options_, found_, *deadline_, *stats_);
  }
  if (found_.capacity() == 1) open = std::min(open, known);

  answer.legal = !found_.empty();
  // A huge penalty in the best score swallows the bound's digits, so leave room for rounding.
  const double rounding = kRounding * std::abs(found_.best());
  answer.excess = open <= found_.cutoff() ? kBan : open - found_.best() + rounding;
  answer.first = runners_up_.size();
  for (std::size_t rank = 1; rank < found_.size(); ++rank) {
    region.write(found_.labels(rank), labels_);
    runners_up_.push_back({found_.best() - found_.score(rank), runner_labels_.size()});
    for (const int square : group.squares) runner_labels_.push_back(labels_[square]);
  }
  answer.end = runners_up_.size();
  if (!answer.legal) return;
  region.write(found_.labels(0), labels_);
  if (simulations > 0 || answer.excess == kBan || found_.capacity() > 1) return;
  // The tree starts from a region without the labels that the root struck, unless they are too few
  // to pay for a second root.
  std::size_t choices = 0, struck = 0;
  for (int id = 0; id < region.squares; ++id) {
    const Region::Variable& variable = region.variables[id];
    choices += variable.size;
    for (std::size_t at = variable.at; at < variable.at + variable.size; ++at) {
      if (search_.live()[at] != kBan || region.label_of[at] == labels_[variable.square]) continue;
      domains_.strike(*board_, variable.square, region.label_of[at]);
      ++struck;
    }
  }
  if (kStruckToRebuild * struck < choices) rooted_ = &answer;
}

// Regions are independent, so losses add up. Folds in one region at a time, keeping the k least.
// Returns false if time ran out.
bool Decomposition::offer_combinations() {
  const std::size_t capacity = ranking_->capacity();
  const auto loss_of = [&](int id) { return std::pair(combinations_[id].loss, id); };
  combinations_.assign(1, {0, -1, 0, 0});
  kept_.assign(1, 0);
  for (const Answer& answer : answers_) {
    const std::size_t count = kept_.size();
    const double most = count == capacity ? combinations_[kept_.back()].loss : ranking_->slack();
    for (std::size_t rank = 1; rank <= answer.end - answer.first; ++rank) {
      const RunnerUp& runner = runners_up_[answer.first + rank - 1];
      for (std::size_t k = 0; k < count && (k + 1) * (rank + 1) <= capacity; ++k) {
        const double loss = combinations_[kept_[k]].loss + runner.loss;
        if (loss >= most) break;
        combinations_.push_back({loss, kept_[k], answer.group, runner.at});
        kept_.push_back(static_cast<int>(combinations_.size()) - 1);
      }
    }
    if (kept_.size() == count) continue;
    if (deadline_->spend(20 * kept_.size())) return false;
    std::ranges::sort(kept_, {}, loss_of);
    kept_.resize(std::min(kept_.size(), capacity));
  }
  for (const int last : std::span(kept_).subspan(1)) {
    changed_ = labels_;
    for (int id = last; id != 0; id = combinations_[id].parent) {
      std::size_t at = combinations_[id].at;
      for (const int square : groups_[combinations_[id].group].squares) {
        changed_[square] = runner_labels_[at++];
      }
    }
    ranking_->offer(changed_, board_->score(changed_));
    if (deadline_->spend(board_->squares + board_->scopes.size() + ranking_->size())) return false;
  }
  return true;
}

}  // namespace gugo
