#include "regions/region.hpp"

#include <numeric>

#include "kernels/max_plus.hpp"

namespace gugo {

void Region::clear() {
  variables.clear();
  unary.clear();
  terms.clear();
  arguments.clear();
  marked.clear();
  pool.clear();
  arcs.clear();
}

void Region::link() {
  order.resize(size());
  std::iota(order.begin(), order.end(), 0);
  if (size() > squares) {
    std::ranges::sort(order, {}, [&](int id) { return std::pair(variables[id].square, id); });
  }
  rank.resize(size());
  for (int k = 0; k < size(); ++k) rank[order[k]] = k;
  first_touch.assign(size() + 2, 0);
  for (const auto& argument : arguments) ++first_touch[argument.variable + 2];
  std::partial_sum(first_touch.begin(), first_touch.end(), first_touch.begin());
  if (touches.size() < arguments.size()) touches.resize(arguments.size());
  next_message_.resize(size());
  message_cells = 0;
  for (const int id : order) {
    next_message_[id] = static_cast<Place>(message_cells);
    message_cells +=
        std::size_t{1} * padded(variables[id].size) * (first_touch[id + 2] - first_touch[id + 1]);
  }
  for (Argument& argument : arguments) {
    argument.at = next_message_[argument.variable];
    next_message_[argument.variable] += padded(variables[argument.variable].size);
  }
  cost = unary.size() + message_cells + arcs.size();

  for (int id = 0; id < std::ssize(terms); ++id) {
    Term& term = terms[id];
    if (term.pooled != SIZE_MAX) term.table = &pool[term.pooled];
    const Argument* args = arguments_of(term);
    int first = size();
    int last = 0;
    std::size_t entries = 1;
    for (int axis = 0; axis < term.arity; ++axis) {
      first = std::min(first, rank[args[axis].variable]);
      last = std::max(last, rank[args[axis].variable]);
      entries *= variables[args[axis].variable].size;
    }
    if (term.table != nullptr) cost += entries;
    for (int axis = 0; axis < term.arity; ++axis) {
      const int own = rank[args[axis].variable];
      Touch& touch = touches[first_touch[args[axis].variable + 1]++];
      touch = {id, args[axis].at, static_cast<unsigned>(axis), first < own, own < last, -1, 0,
               0,  nullptr};
      if (term.kind != Kind::kPair) continue;
      touch.other = args[1 - axis].variable;
      touch.other_size = variables[touch.other].size;
      touch.other_at = args[1 - axis].at;
      touch.by_other =
          term.table + (axis == 0 ? variables[args[0].variable].size * args[0].step : 0);
    }
  }
}

double Region::score(std::span<const int> assignment, double inverse_temperature) const {
  double sum = 0;
  for (int id = 0; id < size(); ++id) sum += own_score(id, assignment[id], inverse_temperature);
  for (const Term& term : terms) sum += value(term, assignment.data(), inverse_temperature);
  return sum;
}

void Region::polish(Assignment& assignment, AlignedScores& row) const {
  if (size() > squares) return;
  vectorized([&] {
    for (int id = 0; id < squares; ++id) {
      const Variable& own = variables[id];
      const int width = padded(own.size);
      const int held = assignment[id];
      row.resize(width);
      double* scores = row.data();
      for (int lane = 0; lane < width; lane += kLanes)
        store(scores + lane, load(&unary[own.at + lane]));
      for (const Touch& touch : touches_of(id)) {
        if (touch.other >= 0) {
          const double* weights = touch.by_other + assignment[touch.other] * width;
          for (int lane = 0; lane < width; lane += kLanes) {
            store(scores + lane, load(scores + lane) + load(weights + lane));
          }
          continue;
        }
        for (int choice = 0; choice < own.size; ++choice) {
          assignment[id] = choice;
          scores[choice] += value(terms[touch.term], assignment.data());
        }
      }
      const int best = arg_max(scores, width);
      assignment[id] = scores[best] > scores[held] ? best : held;
    }
  });
}

void Region::complete(Assignment& assignment) const {
  if (size() == squares) return;
  std::fill(assignment.begin() + squares, assignment.end(), 0);
  for (const Term& term : terms) {
    if (term.kind != Kind::kTally) continue;
    const Argument* args = arguments_of(term);
    assignment[args[2].variable] =
        step(term, assignment[args[0].variable], assignment[args[1].variable]).next;
  }
}

void Region::read(std::span<const int> labels, Assignment& assignment) const {
  assignment.resize(size());
  for (int id = 0; id < squares; ++id) {
    const int* choices = &label_of[variables[id].at];
    const int* found =
        std::find(choices, choices + variables[id].size, labels[variables[id].square]);
    assignment[id] = static_cast<int>(found - choices);
  }
  complete(assignment);
}

void Region::write(std::span<const int> assignment, std::span<int> labels) const {
  for (int id = 0; id < squares; ++id) {
    labels[variables[id].square] = label_of[variables[id].at + assignment[id]];
  }
}

}  // namespace gugo
