#include "clues/clue.hpp"

#include "support/errors.hpp"

namespace gugo {
namespace {

void check_layers(const Clue& clue, int length) {
  if (!clue.table.layered) return;
  if (clue.kind == Clue::Kind::kEmission) {
    if (std::cmp_equal(clue.table.layers, length)) return;
    throw InputError(text("Emission table has ", clue.table.layers, " rows for ", length,
                          " fragments; give one row a fragment"));
  }
  const int starts = std::max(0, length - clue.offsets.back());
  if (std::cmp_equal(clue.table.layers, starts)) return;
  if (!clue.everywhere && clue.table.layers == clue.entries.size() &&
      (clue.table.layers > 0 || clue.squares.empty()))
    return;
  throw InputError(text("Transition table has ", clue.table.layers,
                        " tables on its first axis, but ", length, " fragments have ", starts,
                        " starts; give one table a start"));
}

}  // namespace

const char* Clue::name() const {
  constexpr const char* kNames[] = {"labels",     "Emission", "Boundary", "Pin",
                                    "Transition", "Pattern",  "Link"};
  return stateful ? stateful->traits().name : kNames[static_cast<int>(kind)];
}

LabelSet::LabelSet(const Indices& labels, const char* name) {
  for (const std::int64_t label : labels) {
    if (label < 0 || std::cmp_greater_equal(label, kMaxLabels)) {
      throw InputError(text(name, " has unknown label ", label, "; labels count from 0, up to ",
                            kMaxLabels - 1));
    }
    width_ = std::max(width_, static_cast<int>(label) + 1);
    mask_.resize(width_ + 1);
    if (mask_[label] == 0) members_.push_back(static_cast<int>(label));
    mask_[label] = 1;
  }
}

void LabelSet::check(int labels, const char* name) const {
  if (width_ <= labels) return;
  throw InputError(text(name, " has unknown label ", width_ - 1, "; priors has ", labels,
                        " columns, so labels run from 0 to ", labels - 1));
}

bool Clue::fits_chain() const {
  if (stateful) return false;
  if (kind != Clue::Kind::kLink) return offsets.empty() || offsets.back() <= 1;
  for (std::size_t k = 0; k < squares.size(); k += 2) {
    if (std::abs(squares[k] - squares[k + 1]) > 1) return false;
  }
  return true;
}

PlacedClue PlacedClue::within(std::int64_t start, std::int64_t stop) const {
  if (start < 0 || stop < start || std::cmp_greater(stop, kMaxSquares) || end > stop - start) {
    throw InputError(text("within(", start, ", ", stop, ") needs 0 <= start <= stop <= ",
                          kMaxSquares, ", and room for every window inside it"));
  }
  return {clue, static_cast<int>(start + begin),
          static_cast<int>(end == kToTheEnd ? stop : start + end)};
}

void PlacedClue::check(int squares, int labels) const {
  const char* name = clue->name();
  if (end > squares) {
    throw InputError(text("clues are placed within(", begin, ", ", end, "), but the sequence has ",
                          squares, " fragments"));
  }
  const int length = stop(squares) - begin;
  if (length == 0) return;
  if (clue->labels != 0 && clue->labels != labels) {
    throw InputError(text(name, " has ", clue->labels, " labels, but priors has ", labels,
                          " columns; their shapes must agree"));
  }
  if (clue->stateful) return clue->stateful->check(length, labels);
  for (const LabelSet& set : clue->sets) set.check(labels, name);
  for (const int square : clue->squares) {
    if (square < length) continue;
    throw InputError(text(name, " has position ", square, ", past the end; the sequence has ",
                          length, " fragments, counted from 0"));
  }
  check_layers(*clue, length);
}

}  // namespace gugo
