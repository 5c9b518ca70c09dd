#include "regions/region.hpp"

#include "kernels/max_plus.hpp"

namespace gugo {

double Region::score(std::span<const int> assignment, double inverse_temperature) const {
  double sum = 0;
  for (int id = 0; id < size(); ++id) sum += own_score(id, assignment[id], inverse_temperature);
  for (const Term& term : terms) sum += value(term, assignment.data(), inverse_temperature);
  return sum;
}

void Region::polish(Assignment& assignment, Values& row) const {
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
