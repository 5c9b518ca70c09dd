#include "solvers/elimination_plan.hpp"

#include <algorithm>
#include <functional>

namespace gugo {
namespace {

constexpr std::size_t kMaxEntries = std::size_t{1} << 25;  // 256 MB of doubles
// More draws for each held variable would hold the same few at every step.
constexpr int kMostRivals = 6;
// A narrow plan is widened this far to free two neighbours: a pair of 64 labels each.
constexpr std::size_t kMaxStepEntries = 4096;
// A narrow plan lets a tally move within a window of this many states.
constexpr int kTallyWindow = 8;

}  // namespace

bool EliminationPlan::make(const Region& region, const AlignedScores& live, std::size_t entries,
                           Deadline& deadline) {
  random_ = nullptr;
  widest_ = static_cast<double>(std::min(entries, kMaxEntries));
  list_choices(region, live);
  return plan(region, widest_, deadline);
}

bool EliminationPlan::make_narrow(const Region& region, const AlignedScores& live,
                                  std::size_t entries, std::span<const int> current, Random& random,
                                  Deadline& deadline) {
  random_ = &random;
  squares_ = region.squares;
  rivals_ = 1 + static_cast<int>(random.below(kMostRivals));
  clarity_.resize(region.size());
  for (int id = 0; id < region.size(); ++id) {
    double first = kBan, second = kBan;
    for (const double score :
         std::span(&live[region.variables[id].at], region.variables[id].size)) {
      second = std::max(second, std::min(first, score));
      first = std::max(first, score);
    }
    clarity_[id] = 1 + (second == kBan ? 0 : first - second);
  }
  current_ = current;
  list_choices(region, live);
  // A step that cannot free two neighbours, or both sides of a tally's step, hardly moves.
  for (const Region::Term& term : region.terms) {
    if (term.kind != Region::Kind::kPair && term.kind != Region::Kind::kTally) continue;
    std::size_t cells = term.kind == Region::Kind::kTally ? 2 : 1;
    for (const auto& argument : std::span(region.arguments_of(term), term.arity)) {
      cells *= widths_[argument.variable];
    }
    entries = std::max(entries, std::min(cells, kMaxStepEntries));
  }
  const std::size_t least = *std::ranges::max_element(widths_);
  widest_ = static_cast<double>(std::max(least, std::min(entries, kMaxEntries / region.size())));
  return plan(region, kInfinity, deadline);
}

void EliminationPlan::list_choices(const Region& region, const AlignedScores& live) {
  sizes_.resize(region.size());
  widths_.resize(region.size());
  first_choice_.resize(region.size());
  choices_.clear();
  const int shift = random_ != nullptr ? static_cast<int>(random_->below(kTallyWindow)) : 0;
  for (int id = 0; id < region.size(); ++id) {
    const Region::Variable& variable = region.variables[id];
    const bool windowed =
        random_ != nullptr && id >= region.squares && variable.size > kTallyWindow;
    first_choice_[id] = choices_.size();
    for (int k = 0; k < variable.size; ++k) {
      if (windowed && (k + shift) / kTallyWindow != (current_[id] + shift) / kTallyWindow) continue;
      if (live[variable.at + k] != kBan) choices_.push_back(k);
    }
    // Any choice will do for a variable with none: the assignment is scored before it is used.
    if (choices_.size() == first_choice_[id]) choices_.push_back(0);
    sizes_[id] = static_cast<int>(choices_.size() - first_choice_[id]);
    widths_[id] = windowed ? kTallyWindow : sizes_[id];
  }
}

// Its scope is the end of `scopes_`.
void EliminationPlan::add_piece(int first, int term) {
  const int id = static_cast<int>(pieces.size());
  pieces.push_back({first, static_cast<int>(scopes_.size()) - first, term, kNone, false});
  if (pieces[id].count == 1) {
    pieces[id].next = std::exchange(own_[scopes_[first]], id);
    return;
  }
  for (const int variable : scope(pieces[id])) shared_[variable].push_back(id);
}

// The size of the variable's bucket. Lists its neighbours, until the size passes `enough`.
double EliminationPlan::weigh(int variable, double enough) {
  neighbours_.clear();
  seen_[variable] = ++stamp_;
  double weight = widths_[variable];
  std::vector<int>& shared = shared_[variable];
  for (std::size_t k = 0; k < shared.size() && weight <= enough;) {
    if (pieces[shared[k]].used) {
      shared[k] = shared.back();
      shared.pop_back();
      continue;
    }
    for (const int other : scope(pieces[shared[k++]])) {
      if (widths_[other] == 1 || std::exchange(seen_[other], stamp_) == stamp_) continue;
      neighbours_.push_back(other);
      weight *= widths_[other];
    }
  }
  return weight;
}

void EliminationPlan::requeue(int variable) {
  double weight = weigh(variable, widest_);
  if (weight > widest_) weight = widest_ + 1 + (random_ != nullptr ? random_->uniform() : 0);
  if (std::exchange(weights_[variable], weight) == weight) return;
  queue_.emplace_back(weight, variable);
  std::ranges::push_heap(queue_, std::greater<>());
}

void EliminationPlan::eliminate(int variable) {
  weigh(variable, kInfinity);
  int head = own_[variable];
  for (const int id : shared_[variable]) {
    pieces[id].used = true;
    pieces[id].next = std::exchange(head, id);
  }
  buckets.push_back({variable, head, static_cast<int>(pieces.size())});
  const int first = static_cast<int>(scopes_.size());
  for (const int other : neighbours_) scopes_.push_back(other);
  add_piece(first, kNone);
  weights_[variable] = 0;
}

void EliminationPlan::hold_one_near(int variable) {
  weigh(variable, widest_);
  neighbours_.push_back(variable);
  // A busy variable frees the most, and one whose label is clear loses the least by being held.
  // Drawing a few still gives every variable its turn to be free. A held tally would tie down
  // every square before it, so a square comes first.
  const auto merit = [&](int id) {
    return std::pair(id < squares_, static_cast<double>(shared_[id].size()) * clarity_[id]);
  };
  int held = neighbours_[random_->below(neighbours_.size())];
  for (int rival = 1; rival < rivals_; ++rival) {
    const int other = neighbours_[random_->below(neighbours_.size())];
    if (merit(other) > merit(held)) held = other;
  }
  weigh(held, kInfinity);
  sizes_[held] = widths_[held] = 1;
  choices_[first_choice_[held]] = current_[held];
  weights_[variable] = -1;  // It has left the queue.
  weights_[held] = 0;
  if (held != variable) neighbours_.push_back(variable);
}

bool EliminationPlan::plan(const Region& region, double total, Deadline& deadline) {
  const int count = region.size();
  pieces.clear();
  buckets.clear();
  scopes_.clear();
  queue_.clear();
  if (std::ssize(shared_) < count) shared_.resize(count);
  if (std::ssize(seen_) < count) seen_.resize(count);
  for (int id = 0; id < count; ++id) shared_[id].clear();
  own_.assign(count, kNone);
  weights_.assign(count, 0);
  double room = total;  // The terms are written out too, and may take as much again.
  for (int id = 0; id < std::ssize(region.terms); ++id) {
    const int first = static_cast<int>(scopes_.size());
    const Region::Term& term = region.terms[id];
    for (const auto& argument : std::span(region.arguments_of(term), term.arity)) {
      if (widths_[argument.variable] > 1) scopes_.push_back(argument.variable);
    }
    if (std::ssize(scopes_) == first) continue;
    add_piece(first, id);
    double cells = 1;
    for (const int variable : scope(pieces.back())) cells *= widths_[variable];
    room -= cells;
    if (room < 0 && random_ == nullptr) return false;
  }
  for (int id = 0; id < count; ++id) {
    if (widths_[id] > 1) requeue(id);
  }

  while (!queue_.empty()) {
    std::ranges::pop_heap(queue_, std::greater<>());
    const auto [weight, variable] = queue_.back();
    queue_.pop_back();
    if (weights_[variable] != weight) continue;
    if (weight <= widest_ && weight <= total) {
      total -= weight;
      eliminate(variable);
    } else if (random_ != nullptr) {
      hold_one_near(variable);
    } else {
      return false;
    }
    std::swap(changed_, neighbours_);
    for (const int other : changed_) requeue(other);
    if (deadline.spend(100 * (changed_.size() + 1))) return false;
  }
  return true;
}

}  // namespace gugo
