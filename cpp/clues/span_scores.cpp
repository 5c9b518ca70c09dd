#include "clues/span_scores.hpp"

#include <numeric>
#include <utility>

#include "support/errors.hpp"

namespace gugo {

SpanScores::SpanScores(const SpanRows& rows, std::vector<SpanRole> roles, bool only)
    : roles_(std::move(roles)), only_(only) {
  const int labels = static_cast<int>(roles_.size());
  int types = 0;
  for (int label = 0; label < labels; ++label) {
    types = std::max(types, type_of(label) + 1);
    class_of_.push_back(type_of(label) < 0 ? -1 : label);
  }
  labels_.fill(types, [&](const auto& add) {
    for (int label = 0; label < labels; ++label) {
      if (type_of(label) >= 0) add(type_of(label), label);
    }
  });

  rows.check(kMaxSquares, types);
  bool gains = false, bans = only;
  for (int row = 0; row < rows.size(); ++row) {
    if (rows.stop(row) > end_) end_ = rows.stop(last_row_ = row);
    gains = gains || rows.scores[row] > 0;
    bans = bans || rows.scores[row] == kBan;
  }
  traits_ = {.name = "SpanScores", .labels = labels, .has_bans = bans, .may_wait = !gains && !only};

  Lists<int> by_start;
  by_start.fill(end_, [&](const auto& add) {
    for (int row = 0; row < rows.size(); ++row) add(rows.start(row), row);
  });
  lay_fans(rows, by_start, types);
  for (int row = 0; row < rows.size(); ++row) {
    const int width = rows.stop(row) - rows.start(row);
    Cell& cell = cells_[first_cell(rows.start(row), rows.type(row)) + width - 1];
    cell.score =
        std::exchange(cell.listed, true) ? cell.score + rows.scores[row] : rows.scores[row];
  }
  find_bounds();
}

void SpanScores::lay_fans(const SpanRows& rows, const Lists<int>& by_start, int types) {
  std::vector<int> widest(types, 0);
  std::size_t cells = 1;
  first_fan_.assign(1, 0);
  for (int start = 0; start < end_; ++start) {
    for (const int row : by_start[start]) {
      int& width = widest[rows.type(row)];
      if (width == 0) fans_.push_back({rows.type(row), 0, 0});
      width = std::max(width, rows.stop(row) - start);
    }
    const std::span<Fan> own = std::span(fans_).subspan(first_fan_.back());
    std::ranges::sort(own, {}, &Fan::type);
    for (Fan& fan : own) {
      fan.first = static_cast<int>(cells);
      fan.widths = std::exchange(widest[fan.type], 0);
      cells += fan.widths;
      if (cells - 1 <= kMostCells) continue;
      throw InputError(text("SpanScores is past its limit: the widest span of each start and type",
                            " may cover ", kMostCells,
                            " fragments in all; list fewer wide spans, or split the sequence"));
    }
    first_fan_.push_back(static_cast<int>(fans_.size()));
  }
  cells_.assign(cells, {only_ ? kBan : 0});
  cells_[0].score = 0;
}

// The best sum of spans that do not overlap, whatever else is on the board:
//
//   most(cell) = max(score(cell) + most_from(its stop), most(the next cell)),
//   most_from(i) = max(most_from(i + 1), most(the first cell of each fan at i)).
void SpanScores::find_bounds() {
  most_from_.assign(end_ + 1, 0.0);
  for (int start = end_ - 1; start >= 0; --start) {
    most_from_[start] = most_from_[start + 1];
    for (const Fan& fan : fans_at(start)) {
      double most = only_ ? kBan : most_from(start + fan.widths + 1);
      for (int width = fan.widths; width > 0; --width) {
        Cell& cell = cells_[fan.first + width - 1];
        cell.next = width < fan.widths ? fan.first + width : 0;
        cell.most = most = std::max(most, cell.score + most_from_[start + width]);
      }
      most_from_[start] = std::max(most_from_[start], most);
    }
  }
}

int SpanScores::first_cell(int square, int type) const {
  const std::span<const Fan> fans = fans_at(square);
  // A span model lists every type, and then no search is needed.
  if (type < std::ssize(fans) && fans[type].type == type) return fans[type].first;
  const auto found = std::ranges::lower_bound(fans, type, {}, &Fan::type);
  return found != fans.end() && found->type == type ? found->first : 0;
}

double SpanScores::step(Word* state, int square, int label) const {
  const Cell& open = cells_[cell_of(*state)];
  const bool joined = *state != 0 && joins(label_of(*state), label);
  *state = 0;
  if (type_of(label) < 0) return open.score;
  const int cell = joined ? open.next : first_cell(square, type_of(label));
  if (cell == 0 && only_) return kBan;
  // A span that is not listed matters only where its next label might seem to open one that is.
  if (cell != 0 || !fans_at(square + 1).empty()) {
    *state = static_cast<Word>(cell) << kLabelBits | static_cast<Word>(label + 1);
  }
  return joined ? 0 : open.score;
}

double SpanScores::bound(const Word* state, int square, int /*left*/) const {
  const int cell = cell_of(*state);
  return cell != 0 ? cells_[cell].most : most_from(square);
}

void SpanScores::check(int squares, int /*labels*/) const {
  if (end_ <= squares) return;
  throw InputError(text("SpanScores spans[", last_row_, "] (row ", last_row_, ") stops at ", end_,
                        ", past the end of ", squares,
                        " fragments; leave out the spans that run off the end"));
}

void SpanScores::explain(std::span<const int> labels, const AddTerm& add) const {
  for (int start = 0, stop = 1; start < std::ssize(labels); start = stop++) {
    if (type_of(labels[start]) < 0) continue;
    int cell = first_cell(start, type_of(labels[start]));
    for (; stop < std::ssize(labels) && joins(labels[stop - 1], labels[stop]); ++stop) {
      cell = cells_[cell].next;
    }
    std::vector<int> squares(stop - start);
    std::iota(squares.begin(), squares.end(), start);
    add(std::move(squares), cell == 0 && only_ ? kBan : score(cell));
  }
}

}  // namespace gugo
