#include "board/explain.hpp"

#include "support/errors.hpp"

namespace gugo {
namespace {

template <class Add>
void explain_clue(const PlacedClue& placed, const LabelSequence& labels, const Add& add) {
  const Clue& clue = *placed.clue;
  const int squares = static_cast<int>(labels.size());
  const int begin = placed.begin;
  const int end = placed.stop(squares);
  if (begin == end) return;
  std::vector<int> scope;
  switch (clue.kind) {
    case Clue::Kind::kNames:
      return;
    case Clue::Kind::kEmission:
      for (int at = begin; at < end; ++at) add({at}, clue.table.layer(at - begin)[labels[at]]);
      return;
    case Clue::Kind::kBoundary:
      if (!clue.start.empty()) add({begin}, clue.start[labels[begin]]);
      if (!clue.end.empty()) add({end - 1}, clue.end[labels[end - 1]]);
      return;
    case Clue::Kind::kPin:
      for (std::size_t k = 0; k < clue.squares.size(); ++k) {
        const int at = begin + clue.squares[k];
        if (!clue.sets[k].contains(labels[at])) add({at}, kBan);
      }
      return;
    case Clue::Kind::kStateful:
      return clue.stateful->explain(std::span(labels).subspan(begin, end - begin),
                                    [&](std::vector<int> own, double weight) {
                                      for (int& square : own) square += begin;
                                      add(std::move(own), weight);
                                    });
    default:
      for_each_use(placed, squares, scope, [&](const Use& use) {
        add({use.squares.begin(), use.squares.end()},
            value_of(clue, use.table, use.weight, static_cast<int>(use.squares.size()),
                     [&](int k) { return labels[use.squares[k]]; }));
      });
  }
}

}  // namespace

LabelSequence checked_labels(const Priors& priors, std::span<const std::int64_t> labels) {
  if (std::ssize(labels) != priors.squares()) {
    throw InputError(text("labels has ", labels.size(), " entries for ", priors.squares(),
                          " fragments; give one label a fragment"));
  }
  for (std::size_t at = 0; at < labels.size(); ++at) {
    if (labels[at] >= 0 && labels[at] < priors.labels()) continue;
    throw InputError(text("labels[", at, "] is unknown label ", labels[at],
                          "; labels run from 0 to ", priors.labels() - 1));
  }
  return {labels.begin(), labels.end()};
}

std::vector<Triggered> explain(const Problem& problem, const LabelSequence& labels) {
  std::vector<Triggered> terms;
  const Priors& priors = problem.priors;
  if (priors.squares() == 0) return terms;
  terms.reserve(priors.squares());
  for (int at = 0; at < priors.squares(); ++at) {
    terms.push_back({Triggered::kPrior, {at}, priors.at(at, labels[at])});
  }
  int index = 0;
  problem.for_each_clue([&](const PlacedClue& placed) {
    placed.check(priors.squares(), priors.labels());
    explain_clue(placed, labels, [&](std::vector<int> squares, double weight) {
      if (weight != 0) terms.push_back({index, std::move(squares), weight});
    });
    ++index;
  });
  return terms;
}

}  // namespace gugo
