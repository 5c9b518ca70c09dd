#include "solvers/term_maxima.hpp"

namespace gugo {
namespace {

// The best score among an argument's unmarked choices, and among its marked ones.
std::array<double, 2> best_by_mark(const Region& region, const Region::Argument& argument,
                                   const double* scores) {
  std::array<double, 2> best{kBan, kBan};
  for (int k = 0; k < region.variables[argument.variable].size; ++k) {
    double& own = best[region.marked[argument.step + k]];
    own = std::max(own, scores[argument.at + k]);
  }
  return best;
}

void spread_by_mark(const Region& region, const Region::Argument& argument,
                    const std::array<double, 2>& best, double* out) {
  const int size = region.variables[argument.variable].size;
  for (int k = 0; k < size; ++k) out[k] = best[region.marked[argument.step + k]];
}

void of_pattern(const Region& region, const Region::Term& term, int axis, const double* scores,
                double* out) {
  const Region::Argument* args = region.arguments_of(term);
  double matching = 0;   // the others' best if they all match
  double broken = kBan;  // and if one does not
  for (int k = 0; k < term.arity; ++k) {
    if (k == axis) continue;
    const auto [miss, match] = best_by_mark(region, args[k], scores);
    broken = std::max(broken + std::max(miss, match), matching + miss);
    matching += match;
  }
  spread_by_mark(region, args[axis],
                 {std::max(broken, matching), std::max(broken, matching + term.weight)}, out);
}

void of_tally(const Region& region, const Region::Term& term, int axis, const double* scores,
              double* out) {
  const Region::Argument* args = region.arguments_of(term);
  const std::array<double, 2> square =
      axis == 1 ? std::array<double, 2>{0, 0} : best_by_mark(region, args[1], scores);
  std::array<double, 2> by_mark{kBan, kBan};
  for (int state = 0; state < region.variables[args[0].variable].size; ++state) {
    for (int counted = 0; counted < 2; ++counted) {
      const Tally::Next next = term.tally.next(state, counted != 0);
      double score = square[counted] + (next.penalised ? term.weight : 0);
      if (axis != 0) score += scores[args[0].at + state];
      if (axis != 2) score += scores[args[2].at + next.state];
      double& best = axis == 1 ? by_mark[counted] : out[axis == 0 ? state : next.state];
      best = std::max(best, score);
    }
  }
  if (axis == 1) spread_by_mark(region, args[1], by_mark, out);
}

void of_arcs(const Region& region, const Region::Term& term, int axis, const double* scores,
             double* out) {
  const Region::Argument* args = region.arguments_of(term);
  const int choices = region.variables[args[1].variable].size;
  const Automaton::Arc* arc = &region.arcs[term.first_arc];
  for (int state = 0; state < region.variables[args[0].variable].size; ++state) {
    for (int choice = 0; choice < choices; ++choice, ++arc) {
      double score = arc->weight;
      if (axis != 0) score += scores[args[0].at + state];
      if (axis != 1) score += scores[args[1].at + choice];
      if (axis != 2) score += scores[args[2].at + arc->next];
      double& best = out[axis == 0 ? state : axis == 1 ? choice : arc->next];
      best = std::max(best, score);
    }
  }
}

}  // namespace

void TermMaxima::operator()(const Region& region, const Region::Term& term, int axis,
                            const double* scores, double* out) {
  std::fill_n(out, padded(region.variables[region.arguments_of(term)[axis].variable].size), kBan);
  if (term.kind == Region::Kind::kPattern) return of_pattern(region, term, axis, scores, out);
  if (term.first_arc != SIZE_MAX) return of_arcs(region, term, axis, scores, out);
  if (term.kind == Region::Kind::kTally) return of_tally(region, term, axis, scores, out);
  of_table(region, term, axis, scores, out);
}

void TermMaxima::of_table(const Region& region, const Region::Term& term, int axis,
                          const double* scores, double* out) {
  const Region::Argument* args = region.arguments_of(term);
  partials_.assign(1, {0, 0});
  for (int k = 0; k < term.arity; ++k) {
    if (k == axis) continue;
    wider_.clear();
    for (const Partial& partial : partials_) {
      for (int choice = 0; choice < region.variables[args[k].variable].size; ++choice) {
        const double score = scores[args[k].at + choice];
        if (score == kBan) continue;
        wider_.push_back({partial.cell + choice * args[k].step, partial.score + score});
      }
    }
    std::swap(partials_, wider_);
  }
  const int size = region.variables[args[axis].variable].size;
  const std::size_t step = args[axis].step;
  const double weight = term.weight;
  for (const Partial partial : partials_) {
    const double* entries = term.table + partial.cell;
    for (int choice = 0; choice < size; ++choice) {
      out[choice] = std::max(out[choice], partial.score + weight * entries[choice * step]);
    }
  }
}

}  // namespace gugo
