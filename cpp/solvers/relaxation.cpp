#include "solvers/relaxation.hpp"

#include "kernels/max_plus.hpp"

namespace gugo {
namespace {

// Past 1 MB of messages a pass fetches a link's from far away, and asks for them this many
// variables early, which is about the memory's delay.
constexpr std::size_t kCachedMessages = std::size_t{1} << 17;
constexpr int kPrefetchedVariables = 6;

}  // namespace

bool Relaxation::start(const Region& region, Deadline& deadline) {
  if (!std::in_range<Region::Place>(region.message_cells)) throw std::bad_alloc();  // 32 GB
  region_ = &region;
  deadline_ = &deadline;
  copy_scores(region.unary, state_.rest);
  state_.messages.assign(region.message_cells, 0.0);
  state_.fixed.assign(region.size(), 0);
  state_.bound = 0;
  ceilings_.resize(region.unary.size());
  masked_.resize(region.message_cells);
  int widest = 0;
  for (const auto& variable : region.variables) widest = std::max(widest, variable.size);
  row_.resize(padded(widest));
  scores_.resize(padded(widest));
  // Until every term has been drawn on once, `bound` is no bound, and nothing may be struck by it.
  const bool open = run(Pass::kFirst, kBan, region.order);
  if (open && deadline.expired()) state_.bound = kInfinity;
  return open;
}

bool Relaxation::sweep(bool forward, double cutoff) {
  return run(forward ? Pass::kForward : Pass::kBackward, cutoff, region_->order);
}

bool Relaxation::play(int variable, int choice, double cutoff) {
  const Region::Variable& own = region_->variables[variable];
  for (int k = 0; k < own.size; ++k) {
    if (k != choice) state_.rest[own.at + k] = kBan;
  }
  return run(Pass::kGather, cutoff, {&variable, 1});
}

bool Relaxation::run(Pass pass, double cutoff, std::span<const int> order) {
  const int count = static_cast<int>(order.size());
  const std::size_t work = region_->cost / region_->size() + 1;
  const int prefetched =
      state_.messages.size() > kCachedMessages ? count - kPrefetchedVariables : 0;
  const auto at = [&](int k) { return order[pass == Pass::kBackward ? count - 1 - k : k]; };
  return vectorized([&] {
    for (int k = 0; k < count; ++k) {
      if (pass != Pass::kGather && deadline_->spend(work)) break;
      if (k < prefetched) prefetch_messages(at(k + kPrefetchedVariables), pass == Pass::kBackward);
      if (!visit(at(k), pass, cutoff)) return false;
    }
    return true;
  });
}

// A variable's own rows come in order, which the processor foresees only going up. The messages
// that it draws on may lie anywhere behind.
inline void Relaxation::prefetch_messages(int variable, bool backward) const {
  if (backward) {
    prefetch_below(&state_.rest[region_->variables[variable].at]);
    prefetch_below(&ceilings_[region_->variables[variable].at]);
  }
  for (const Region::Touch& touch : region_->touches_of(variable)) {
    if (backward) {
      prefetch_below(&touch);
      prefetch_below(&state_.messages[touch.at]);
    }
    if (touch.other < 0 || touch.later != backward) continue;
    prefetch(&state_.messages[touch.other_at]);
    prefetch(&state_.messages[touch.other_at + touch.other_size - 1]);
    prefetch(touch.by_other);
  }
}

inline bool Relaxation::visit(int variable, Pass pass, double cutoff) {
  const int size = region_->variables[variable].size;
  if (size <= kLanes) return visit_with<kLanes>(variable, pass, cutoff);
  if (size <= 2 * kLanes) return visit_with<2 * kLanes>(variable, pass, cutoff);
  return visit_with<0>(variable, pass, cutoff);
}

// `kWidth` is the padded number of choices, or 0 if that is known only at run time.
template <int kWidth>
bool Relaxation::visit_with(int variable, Pass pass, double cutoff) {
  const Region::Variable& own = region_->variables[variable];
  const int width = kWidth > 0 ? kWidth : padded(own.size);
  const std::span<const Region::Touch> touches = region_->touches_of(variable);
  const std::uint8_t* const fixed = state_.fixed.data();
  double* const messages = state_.messages.data();
  double* const belief = &state_.rest[own.at];
  const bool was_fixed = fixed[variable] != 0;
  const auto is_spent = [&](const Region::Touch& touch) {
    return touch.other >= 0 && (was_fixed || fixed[touch.other] != 0);
  };
  const auto is_ahead = [&](const Region::Touch& touch) {
    return pass != Pass::kGather && (pass == Pass::kBackward ? touch.earlier : touch.later);
  };

  int drawn = 0;
  int ahead = 0;
  for (const Region::Touch& touch : touches) {
    if (is_spent(touch)) continue;
    ahead += static_cast<int>(is_ahead(touch));
    if (pass != Pass::kGather && !(pass == Pass::kBackward ? touch.later : touch.earlier)) continue;
    ++drawn;
    double* message = messages + touch.at;
    const auto draw = [&](int lane, Lanes best) {
      store(belief + lane, load(belief + lane) + (load(message + lane) + best));
      store(message + lane, splat(0) - best);  // +inf only where the choice is struck, below
    };
    if (touch.other >= 0) {
      max_plus(messages + touch.other_at, touch.other_size, touch.by_other, width, draw);
    } else {
      maxima_(*region_, region_->terms[touch.term], touch.axis, messages, row_.data());
      for (int lane = 0; lane < width; lane += kLanes) draw(lane, load(&row_[lane]));
    }
  }

  const double top = row_max(belief, width);
  const double bound = state_.bound += top;
  if (bound <= cutoff) return false;
  for (int lane = 0; lane < width; lane += kLanes) {
    const Lanes deficit = load(belief + lane) - splat(top);
    const Lanes ceiling = deficit + splat(bound);
    store(belief + lane, if_greater(ceiling, splat(cutoff), deficit, splat(kBan)));
    if (pass == Pass::kBackward) store(&ceilings_[own.at + lane], ceiling);
  }

  const double share = 1.0 / std::max({drawn, ahead, 1});
  for (const Region::Touch& touch : touches) {
    if (is_spent(touch)) continue;
    const Lanes part = splat(is_ahead(touch) ? share : 0);
    for (int lane = 0; lane < width; lane += kLanes) {
      const Lanes deficit = load(belief + lane);
      double* message = messages + touch.at + lane;
      store(message, if_greater(deficit, splat(kBan), load(message) + part * deficit, deficit));
    }
  }
  const Lanes kept = splat(std::max(0.0, 1 - ahead * share));
  for (int lane = 0; lane < width; lane += kLanes) {
    const Lanes deficit = load(belief + lane);
    store(belief + lane, if_greater(deficit, splat(kBan), kept * deficit, deficit));
  }
  if (!was_fixed && row_size(belief, width) == 1) fix(variable);
  return true;
}

// With one choice left here, each pair is a function of its other variable, which takes all of it.
inline void Relaxation::fix(int variable) {
  const Region& region = *region_;
  const Region::Variable& own = region.variables[variable];
  const int choice = arg_max(&state_.rest[own.at], padded(own.size));
  state_.fixed[variable] = 1;
  for (const Region::Touch& touch : region.touches_of(variable)) {
    if (touch.other < 0 || state_.fixed[touch.other] != 0) continue;
    const int width = padded(touch.other_size);
    const double* table = region.terms[touch.term].table;
    const double* row =
        table + choice * width + (touch.axis == 0 ? 0 : touch.other_size * padded(own.size));
    const Lanes own_message = splat(state_.messages[touch.at + choice]);
    double* rest = &state_.rest[region.variables[touch.other].at];
    for (int lane = 0; lane < width; lane += kLanes) {
      const Lanes value =
          load(row + lane) + own_message + load(&state_.messages[touch.other_at + lane]);
      store(rest + lane, load(rest + lane) + value);
    }
  }
}

// Adds a term's best value for each choice, given the variables that already have one.
void Relaxation::add_conditional(const Region::Touch& touch, int variable,
                                 const Assignment& assignment, double* scores) {
  const Region::Term& term = region_->terms[touch.term];
  for (const auto& argument : std::span(region_->arguments_of(term), term.arity)) {
    const int chosen = assignment[argument.variable];
    for (int k = 0; k < region_->variables[argument.variable].size; ++k) {
      masked_[argument.at + k] =
          chosen < 0 || chosen == k ? state_.messages[argument.at + k] : kBan;
    }
  }
  maxima_(*region_, term, touch.axis, masked_.data(), row_.data());
  for (int k = 0; k < region_->variables[variable].size; ++k) {
    scores[k] += row_[k] + state_.messages[touch.at + k];
  }
}

void Relaxation::round(Assignment& assignment) {
  const Region& region = *region_;
  assignment.assign(region.size(), -1);
  double* const scores = scores_.data();
  vectorized([&] {
    for (const int variable : region.order) {
      const double* rest = &state_.rest[region.variables[variable].at];
      const int width = padded(region.variables[variable].size);
      for (int lane = 0; lane < width; lane += kLanes) store(scores + lane, load(rest + lane));
      for (const Region::Touch& touch : region.touches_of(variable)) {
        if (!touch.earlier || state_.fixed[variable] != 0) continue;
        if (touch.other < 0) {
          add_conditional(touch, variable, assignment, scores);
        } else if (state_.fixed[touch.other] == 0) {
          const double* row = touch.by_other + assignment[touch.other] * width;
          for (int lane = 0; lane < width; lane += kLanes) {
            const Lanes value = load(row + lane) + load(&state_.messages[touch.at + lane]);
            store(scores + lane, load(scores + lane) + value);
          }
        }
      }
      assignment[variable] = arg_max(row_max(scores, width) == kBan ? rest : scores, width);
    }
  });
  region.complete(assignment);
  deadline_->spend(region.message_cells);
}

}  // namespace gugo
