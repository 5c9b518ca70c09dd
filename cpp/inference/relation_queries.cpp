// What the lattice of a RelationSums says of labels, spans and runners-up.
#include <cmath>

#include "inference/relation_sums.hpp"
#include "inference/small_tables.hpp"

namespace gugo {
namespace {

// Past so many prefixes for each square of each runner-up, the search for the k best is quicker.
constexpr std::size_t kMostPrefixesPerSquare = 200;

}  // namespace

// The backward pass. A node keeps the sum over its arcs of factor * what their ends keep, and then
// its probability is mass * kept / Z. A span's is that of `own` on its last square, less what goes
// on from there.
void RelationSums::write(Weighing& weighing) {
  const Board& board = *board_;
  std::vector<double>& spans = weighing.sequences[0].spans;
  const int width = width_;
  const double scale = 1 / total_;
  // The given labeling may have been dropped, but each of its parts is at least as likely as it.
  const double whole = weighing.sequences[0].probability;
  spans.clear();
  double goes_on = 0;
  for (int square = board.squares - 1; square >= 0; --square) {
    const int given = labels_[square];
    const int type = sets_->type_of(given);
    double* const row =
        weighing.table == nullptr ? nullptr : weighing.table + square * board.labels;
    if (row != nullptr) std::fill_n(row, board.labels, 0.0);
    double same = 0;
    double ends = -goes_on;
    for (const Node& node : nodes_on(square)) {
      same += node.label == given ? node.mass * node.kept : 0;
      ends += sets_->type_of(node.label) == type ? node.own * node.kept : 0;
      if (row != nullptr) row[node.label] += node.mass * node.kept * scale;
    }
    weighing.fragments[square] = row != nullptr ? row[given] : std::clamp(same * scale, whole, 1.0);
    if (type >= 0 && (square + 1 == board.squares || !sets_->joins(given, labels_[square + 1]))) {
      spans.push_back(std::clamp(ends * scale, whole, 1.0));
    }

    const int first = at(square - 1).cell;
    sums_.assign(static_cast<std::size_t>(at(square).cell - first) * width, 0.0);
    for (const Arc& arc : openings_into(square)) {
      sums_[(arc.from - first) * width + arc.column] = arc.factor * nodes_[arc.to].kept;
    }
    const double* const inverse = outlook_.inverses(square - 1);
    vectorized([&] {
      for (Node& node : nodes_on(square - 1)) {
        const double* const from = moves_.openings_from(node.label);
        const double* const onward = &sums_[(node.cell - first) * width];
        node.kept = dot(from, onward, width) * inverse[node.label];
      }
    });
    goes_on = 0;
    const int earlier = square > 0 ? sets_->type_of(labels_[square - 1]) : -1;
    const bool closes = earlier >= 0 && !sets_->joins(labels_[square - 1], given);
    for (const Arc& arc : steps_into(square)) {
      Node& node = nodes_[arc.from];
      const double kept = arc.factor * nodes_[arc.to].kept;
      node.kept += kept;
      if (closes && sets_->type_of(node.label) == earlier &&
          sets_->joins(node.label, nodes_[arc.to].label)) {
        goes_on += node.own * kept;
      }
    }
  }
  std::ranges::reverse(spans);
}

// Best-first over prefixes, by the mass of all that begin so, which is at least that of any one.
// A labeling that was dropped or drawn has no more mass than the coarsest threshold.
bool RelationSums::find_rivals(Weighing& weighing, Deadline& deadline) {
  const int squares = board_->squares;
  std::vector<Weighing::Rival>& rivals = weighing.sequences[0].rivals;
  prefixes_.assign(1, {1, -1, 0, 0});
  queue_.assign(1, {total_, 0});
  while (rivals.size() < weighing.rivals) {
    if (queue_.empty() || deadline.spend(100) ||
        prefixes_.size() / squares / kMostPrefixesPerSquare > rivals.size()) {
      rivals.clear();
      return false;
    }
    std::ranges::pop_heap(queue_);
    const auto [bound, id] = queue_.back();
    queue_.pop_back();
    const Prefix prefix = prefixes_[id];
    const int square = prefix.square + 1;
    if (square == squares) {
      LabelSequence labels(squares);
      for (int at = id; at > 0; at = prefixes_[at].parent) {
        labels[prefixes_[at].square] = nodes_[prefixes_[at].node].label;
      }
      if (labels != weighing.labels)
        rivals.push_back({std::move(labels), std::min(bound / total_, 1.0)});
      continue;
    }
    const auto extend = [&](const Arc& arc, double mass) {
      const double reach = mass * arc.factor * nodes_[arc.to].kept;
      if (!(reach > coarsest_ * (1 + 1e-9))) return;
      queue_.emplace_back(reach, static_cast<int>(prefixes_.size()));
      std::ranges::push_heap(queue_);
      prefixes_.push_back({mass * arc.factor, square, arc.to, id});
    };
    const Node& node = nodes_[prefix.node];
    for (const Arc& arc :
         std::ranges::equal_range(steps_into(square), prefix.node, {}, &Arc::from)) {
      extend(arc, prefix.mass);
    }
    const double weight = prefix.mass * outlook_.inverses(prefix.square)[node.label];
    const double* const from = moves_.openings_from(node.label);
    for (const Arc& arc :
         std::ranges::equal_range(openings_into(square), node.cell, {}, &Arc::from)) {
      extend(arc, weight * from[arc.column]);
    }
  }
  return true;
}

}  // namespace gugo
