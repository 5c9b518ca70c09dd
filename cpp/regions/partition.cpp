#include "regions/partition.hpp"

#include "regions/unrolling.hpp"

namespace gugo {

int Partition::find(int square) {
  while (parent_[square] != square) square = parent_[square] = parent_[parent_[square]];
  return square;
}

// A root is its group's first square. `root` is -1 to start a group.
int Partition::join(int root, int square) {
  const int other = find(square);
  if (root < 0) return other;
  return parent_[std::max(root, other)] = std::min(root, other);
}

std::span<const Group> Partition::split(const Board& board, const Domains& domains) {
  parent_.resize(board.squares);
  open_.clear();
  for (int at = 0; at < board.squares; ++at) {
    if (domains.size(at) < 2) continue;
    const bool tied = at > 0 && domains.size(at - 1) > 1 && board.edges[at - 1] != board.blank_edge;
    parent_[at] = tied ? parent_[at - 1] : at;
    open_.push_back(at);
  }
  for (const Factor& factor : board.factors) {
    if (factor.table == nullptr && !domains.can_match(board, factor)) continue;
    int root = -1;
    for (const int at : board.scope(factor)) {
      if (domains.size(at) > 1) root = join(root, at);
    }
  }
  anchors_.clear();
  for (const StatefulTerm& term : board.stateful) {
    int root = -1;
    for (int at = term.begin; at < term.end; ++at) {
      const double* row = &domains.rows()[board.cell(at)];
      if (domains.size(at) > 1 && can_change(term, row, board.labels)) root = join(root, at);
    }
    anchors_.push_back(root);
  }

  group_of_.resize(board.squares);
  int groups = 0;
  for (const int at : open_) group_of_[at] = find(at) == at ? groups++ : group_of_[find(at)];
  squares_.fill(groups, [&](const auto& add) {
    for (const int at : open_) add(group_of_[at], at);
  });
  tallied_.fill(groups, [&](const auto& add) {
    for (int id = 0; id < std::ssize(anchors_); ++id) {
      if (anchors_[id] >= 0) add(group_of_[anchors_[id]], id);
    }
  });
  groups_.clear();
  for (int id = 0; id < groups; ++id) groups_.push_back({squares_[id], tallied_[id]});
  return groups_;
}

}  // namespace gugo
