// Makes each kind of clue from a caller's arrays, or says what is wrong with them.
#include <numeric>

#include "clues/clue.hpp"
#include "support/errors.hpp"

namespace gugo {
namespace {

std::shared_ptr<Clue> blank(Clue::Kind kind) {
  auto clue = std::make_shared<Clue>();
  clue->kind = kind;
  clue->serial = next_serial();
  return clue;
}

std::vector<int> positions(std::span<const std::int64_t> given, const char* name) {
  for (const std::int64_t position : given) {
    if (position < 0) {
      throw InputError(text(name, " holds position ", position, "; positions count from 0"));
    }
    if (std::cmp_greater_equal(position, kMaxSquares)) {
      throw InputError(text(name, " holds position ", position, ", past the limit of ", kMaxSquares,
                            " fragments"));
    }
  }
  return {given.begin(), given.end()};
}

void set_offsets(Clue& clue, std::size_t arity, const std::optional<Indices>& offsets) {
  const std::string name = clue.name();
  if (!offsets) {
    clue.offsets.resize(arity);
    std::iota(clue.offsets.begin(), clue.offsets.end(), 0);
    return;
  }
  if (offsets->size() != arity) {
    throw InputError(text(name, " has ", offsets->size(), " offsets for ", arity,
                          " labels in a row; give one offset for each"));
  }
  if (offsets->front() != 0 ||
      std::ranges::adjacent_find(*offsets, std::greater_equal<>()) != offsets->end()) {
    throw InputError(name + " offsets must start at 0 and rise, such as (0, 1, 3)");
  }
  clue.offsets = positions(*offsets, (name + " offsets").c_str());
}

void set_starts(Clue& clue, const std::optional<Indices>& at) {
  if (!at) return;
  clue.everywhere = false;
  clue.squares = positions(*at, (std::string(clue.name()) + " at").c_str());
  if (clue.table.layered && clue.table.layers == at->size()) clue.entries = clue.squares;
  // A start that is named twice is one start.
  std::ranges::sort(clue.squares);
  clue.squares.erase(std::unique(clue.squares.begin(), clue.squares.end()), clue.squares.end());
}

std::vector<double> label_row(const ArrayView& row, const char* name) {
  if (row.shape.size() != 1 || row.shape[0] == 0) {
    throw InputError(text(name, " has shape ", row.shape_text(), "; give one weight a label"));
  }
  return row.checked(name);
}

void give_to_chain(Clue& clue, const ChainShare& share) {
  const auto labels = static_cast<std::size_t>(clue.labels);
  const auto any = [](const std::vector<double>& weights) {
    return std::ranges::any_of(weights, [](double weight) { return weight != 0; });
  };
  if (any(share.pairs)) {
    clue.on_chain.push_back(make_transition({share.pairs.data(), {labels, labels}}, {}, {}).clue);
  }
  if (any(share.start) || any(share.end)) {
    const ArrayView start{share.start.data(), {labels}};
    clue.on_chain.push_back(make_boundary(start, ArrayView{share.end.data(), {labels}}).clue);
  }
  clue.all_on_chain = share.is_whole;
}

}  // namespace

PlacedClue make_names(std::size_t count) {
  if (count == 0 || count > kMaxLabels) {
    throw InputError(text("labels has ", count, " names; give from 1 to ", kMaxLabels));
  }
  auto clue = blank(Clue::Kind::kNames);
  clue->labels = static_cast<int>(count);
  return {clue};
}

PlacedClue make_emission(const ArrayView& table) {
  if (table.shape.size() != 2) {
    throw InputError(
        text("Emission table has shape ", table.shape_text(), "; it must be (fragments, labels)"));
  }
  auto clue = blank(Clue::Kind::kEmission);
  clue->table = Table(table, true, "Emission table");
  clue->labels = clue->table.labels;
  return {clue};
}

PlacedClue make_boundary(const std::optional<ArrayView>& start,
                         const std::optional<ArrayView>& end) {
  auto clue = blank(Clue::Kind::kBoundary);
  if (start) clue->start = label_row(*start, "Boundary start");
  if (end) clue->end = label_row(*end, "Boundary end");
  if (start && end && start->size() != end->size()) {
    throw InputError(text("Boundary start has ", start->size(), " weights and end has ",
                          end->size(), "; each needs one a label"));
  }
  clue->labels = static_cast<int>(std::max(clue->start.size(), clue->end.size()));
  return {clue};
}

PlacedClue make_pin(const Indices& squares, const std::vector<Indices>& allowed) {
  if (squares.size() != allowed.size()) throw InputError("Pin needs labels for each position");
  auto clue = blank(Clue::Kind::kPin);
  clue->squares = positions(squares, "Pin");
  for (const Indices& labels : allowed) clue->sets.emplace_back(labels, "Pin");
  return {clue};
}

PlacedClue make_transition(const ArrayView& table, const std::optional<Indices>& offsets,
                           const std::optional<Indices>& at) {
  auto clue = blank(Clue::Kind::kTransition);
  const bool layered = offsets && !offsets->empty() && table.shape.size() == offsets->size() + 1;
  clue->table = Table(table, layered, "Transition table");
  clue->labels = clue->table.labels;
  set_offsets(*clue, clue->table.arity, offsets);
  set_starts(*clue, at);
  if (!clue->fits_chain()) {
    clue->table.find_pulls();
    clue->table.find_extremes();
  }
  return {clue};
}

PlacedClue make_pattern(const std::vector<Indices>& labels, double weight,
                        const std::optional<Indices>& offsets, const std::optional<Indices>& at) {
  if (labels.empty()) throw InputError("Pattern labels is empty; give at least one label");
  if (!is_score(weight)) throw InputError(text("Pattern weight ", score_fault(weight)));
  auto clue = blank(Clue::Kind::kPattern);
  for (const Indices& set : labels) clue->sets.emplace_back(set, "Pattern");
  clue->weight = weight;
  set_offsets(*clue, labels.size(), offsets);
  set_starts(*clue, at);
  return {clue};
}

PlacedClue make_link(std::span<const std::int64_t> pairs, const ArrayView& table,
                     const std::optional<ArrayView>& weights) {
  if (table.shape.size() != 2 || table.shape[0] != table.shape[1] || pairs.size() % 2 != 0) {
    throw InputError(text("Link table has shape ", table.shape_text(),
                          "; a Link takes pairs of positions and a (labels, labels) table"));
  }
  auto clue = blank(Clue::Kind::kLink);
  clue->table = Table(table, false, "Link table");
  clue->table.find_pulls();
  clue->labels = clue->table.labels;
  clue->squares = positions(pairs, "Link pairs");
  for (std::size_t k = 0; k < pairs.size(); k += 2) {
    if (pairs[k] != pairs[k + 1]) continue;
    throw InputError(text("Link pairs[", k / 2, "] joins position ", pairs[k],
                          " to itself; drop the pair, or use Emission for one fragment"));
  }
  if (!weights) return {clue};
  if (weights->shape.size() != 1 || 2 * weights->size() != pairs.size()) {
    throw InputError(text("Link weights has shape ", weights->shape_text(), " for ",
                          pairs.size() / 2, " pairs; give one weight a pair"));
  }
  clue->weights = weights->checked("Link weights");
  for (std::size_t k = 0; k < clue->weights.size(); ++k) {
    if (clue->weights[k] > 0) continue;
    throw InputError(text("Link weights[", k, "] is ", clue->weights[k],
                          "; it must be positive. Put signs and bans in the table"));
  }
  return {clue};
}

PlacedClue make_stateful(std::unique_ptr<const StatefulClue> stateful) {
  auto clue = blank(Clue::Kind::kStateful);
  clue->labels = stateful->traits().labels;
  give_to_chain(*clue, stateful->chain_share());
  clue->stateful = std::move(stateful);
  return {clue};
}

}  // namespace gugo
