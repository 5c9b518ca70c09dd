#include "board/region.hpp"

namespace gugo {

double Region::score(std::span<const int> assignment, double heat) const {
  double sum = 0;
  for (int id = 0; id < size(); ++id) sum += unary[variables[id].at + assignment[id]];
  for (const Term& term : terms) sum += tempered(value(term, assignment.data()), heat);
  return sum;
}

void Region::complete(Assignment& assignment) const {
  if (size() == squares) return;
  std::fill(assignment.begin() + squares, assignment.end(), 0);
  for (const Term& term : terms) {
    if (term.kind != Kind::kTally) continue;
    const Argument* args = arguments_of(term);
    const bool counted = marked[args[1].at + assignment[args[1].variable]] != 0;
    assignment[args[2].variable] = term.tally.next(assignment[args[0].variable], counted).state;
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
