#include "search/default/spot_search.hpp"

namespace gugo {
namespace {

// A deficit this small is rounding.
constexpr double kNoDeficit = 1e-12;
// A spot of over this share of the region is no easier than the region.
constexpr std::size_t kLargestShare = 8;

}  // namespace

double SpotSearch::run(const Region& region, const Relaxation::State& state, const Solve& solve,
                       std::size_t most_doubts, Assignment& assignment, Deadline& deadline) {
  region_ = &region;
  state_ = &state;
  assignment_ = &assignment;
  deadline.spend(region.message_cells);
  answers_.clear();
  find_doubts();
  if (doubted_.size() > most_doubts) return state.bound;
  unmet_.clear();
  place_.resize(region.size());
  // Spots that keep growing may add up to the region's own size, and no more.
  std::int64_t room = region.size();
  std::size_t next = 0;
  while (next < doubted_.size() && room > 0 && !deadline.expired()) {
    if (spot_of_[doubted_[next]] == kUnsolved) {
      gather(doubted_[next]);
      room -= std::ssize(members_);
      if (!answer(solve)) return kBan;
    }
    if (++next < doubted_.size()) continue;
    // All spots grow together, so that a large one is not solved again for each that joins it.
    for (const int term : unmet_) doubt(region.terms[term]);
    unmet_.clear();
  }
  double bound = state.bound;
  for (const Answer& each : answers_) bound += each.bound;
  const bool closed = next == doubted_.size() && overlooked_ <= kTolerance &&
                      std::ranges::all_of(answers_, &Answer::closed);
  return closed ? kBan : bound;
}

// Solves the gathered spot. Returns false if it has no legal assignment.
bool SpotSearch::answer(const Solve& solve) {
  Answer& answer = answers_.emplace_back(Answer{0, false});
  if (members_.size() > region_->size() / kLargestShare) return true;
  build();
  held_.clear();
  for (const int variable : members_) held_.push_back((*assignment_)[variable]);
  found_.reset(1, held_.size(), 0);
  found_.offer(held_, spot_.score(held_));
  const double open = solve(spot_, found_);
  answer.bound = std::min(0.0, std::max(open, found_.best()));
  if (found_.empty()) return open != kBan;
  for (int k = 0; const int variable : members_) (*assignment_)[variable] = found_.labels(0)[k++];
  answer.closed = check_borders() && open <= found_.cutoff();
  return true;
}

// The relaxation has summed such a pair into one of its variables.
bool SpotSearch::is_spent(const Region::Term& term) const {
  const Region::Argument* args = region_->arguments_of(term);
  return term.kind == Region::Kind::kPair &&
         (state_->fixed[args[0].variable] != 0 || state_->fixed[args[1].variable] != 0);
}

// The term's value with the messages of all its other axes.
double SpotSearch::moved_value(const Region::Term& term, int without_axis) const {
  double sum = region_->value(term, assignment_->data());
  for (int axis = term.arity - 1; axis >= 0; --axis) {
    const Region::Argument& argument = region_->arguments_of(term)[axis];
    if (axis != without_axis)
      sum += state_->messages[argument.at + (*assignment_)[argument.variable]];
  }
  return sum;
}

void SpotSearch::doubt(int variable) {
  if (spot_of_[variable] != kOutside) return;
  spot_of_[variable] = kUnsolved;
  doubted_.push_back(variable);
}

void SpotSearch::doubt(const Region::Term& term) {
  for (const auto& argument : std::span(region_->arguments_of(term), term.arity)) {
    doubt(argument.variable);
  }
}

// Each variable brings its messages to its terms, so that those are read in the order they lie.
void SpotSearch::find_doubts() {
  const Region& region = *region_;
  const int* const chosen = assignment_->data();
  spot_of_.assign(region.size(), kOutside);
  deficits_.assign(region.terms.size(), 0.0);
  doubted_.clear();
  overlooked_ = 0;
  for (int id = 0; id < region.size(); ++id) {
    const Region::Variable& own = region.variables[id];
    if (state_->rest[own.at + chosen[id]] < 0) doubt(id);
    for (const Region::Touch& touch : region.touches_of(id)) {
      const bool is_pair = touch.other >= 0;
      if (is_pair && (state_->fixed[id] != 0 || state_->fixed[touch.other] != 0)) continue;
      double& deficit = deficits_[touch.term];
      deficit -= state_->messages[touch.at + chosen[id]];
      if (touch.later) continue;
      deficit -= is_pair ? touch.by_other[chosen[touch.other] * padded(own.size) + chosen[id]]
                         : region.value(region.terms[touch.term], chosen);
    }
  }
  for (std::size_t term = 0; term < deficits_.size(); ++term) {
    if (deficits_[term] > kNoDeficit) {
      doubt(region.terms[term]);
    } else {
      overlooked_ += std::max(deficits_[term], 0.0);
    }
  }
}

// Lists the doubted variables that terms join to the seed. Their old spots' answers lapse.
void SpotSearch::gather(int seed) {
  const int id = static_cast<int>(answers_.size());
  members_.assign(1, seed);
  spot_of_[seed] = id;
  for (std::size_t next = 0; next < members_.size(); ++next) {
    for (const Region::Touch& touch : region_->touches_of(members_[next])) {
      const Region::Term& term = region_->terms[touch.term];
      if (is_spent(term)) continue;
      for (const auto& argument : std::span(region_->arguments_of(term), term.arity)) {
        int& spot = spot_of_[argument.variable];
        if (spot == kOutside || spot == id) continue;
        if (spot != kUnsolved) answers_[spot] = {};
        spot = id;
        members_.push_back(argument.variable);
      }
    }
  }
  std::ranges::sort(members_);
}

void SpotSearch::build() {
  spot_.clear();
  spot_.squares = static_cast<int>(members_.size());
  borders_.clear();
  projections_.clear();
  for (const int variable : members_) {
    const Region::Variable& own = region_->variables[variable];
    place_[variable] = spot_.size();
    spot_.variables.push_back({own.size, own.square, spot_.unary.size()});
    spot_.unary.resize(spot_.unary.size() + padded(own.size));
  }
  for (const int variable : members_) {
    const Region::Variable& own = region_->variables[variable];
    double* row = &spot_.unary[spot_.variables[place_[variable]].at];
    std::copy_n(&state_->rest[own.at], padded(own.size), row);
    for (const Region::Touch& touch : region_->touches_of(variable)) add_term(touch, row);
  }
  spot_.link();
}

// Adds the touched term's part in its variable's `row`, and the term itself if that is its first.
void SpotSearch::add_term(const Region::Touch& touch, double* row) {
  const Region::Term& term = region_->terms[touch.term];
  if (is_spent(term)) return;
  const std::span args(region_->arguments_of(term), term.arity);
  const int size = region_->variables[args[touch.axis].variable].size;
  const auto is_outside = [&](const auto& argument) {
    return spot_of_[argument.variable] == kOutside;
  };
  const bool border = std::ranges::any_of(args, is_outside);
  const bool first = std::ranges::all_of(args.first(touch.axis), is_outside);
  if (border && !first) return;
  for (int choice = 0; choice < size; ++choice) row[choice] += state_->messages[touch.at + choice];
  if (border) {
    borders_.push_back({touch.term, static_cast<int>(touch.axis), projections_.size()});
    projections_.resize(projections_.size() + padded(size));
    double* best = &projections_[borders_.back().best];
    maxima_(*region_, term, touch.axis, state_->messages.data(), best);
    for (int choice = 0; choice < size; ++choice) row[choice] += best[choice];
  } else if (first) {
    Region::Term& copy = spot_.terms.emplace_back(term);
    copy.first = spot_.arguments.size();
    copy.pooled = SIZE_MAX;
    for (const auto& [step, variable, at] : args) {
      const bool has_marks = term.kind == Region::Kind::kPattern;
      spot_.arguments.push_back({has_marks ? spot_.marked.size() : step, place_[variable]});
      if (!has_marks) continue;
      const auto marks = region_->marked.begin() + step;
      spot_.marked.insert(spot_.marked.end(), marks, marks + region_->variables[variable].size);
    }
  }
}

// Returns whether every border term is at its best.
bool SpotSearch::check_borders() {
  const std::size_t before = unmet_.size();
  for (const auto& [id, axis, best] : borders_) {
    const Region::Term& term = region_->terms[id];
    const int choice = (*assignment_)[region_->arguments_of(term)[axis].variable];
    const double deficit = projections_[best + choice] - moved_value(term, axis);
    if (deficit > kNoDeficit) {
      unmet_.push_back(id);
    } else {
      overlooked_ += std::max(deficit, 0.0);
    }
  }
  return unmet_.size() == before;
}

}  // namespace gugo
