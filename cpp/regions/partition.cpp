#include "regions/partition.hpp"

#include "regions/unrolling.hpp"

namespace gugo {
namespace {

// Each state is a double in several arrays of the relaxation, so this is some hundreds of
// megabytes.
constexpr std::size_t kMaxTallyStates = std::size_t{1} << 24;

}  // namespace

bool can_change(const Board& board, const Domains& domains, const CountTerm& count, int square) {
  if (domains.size(square) < 2) return false;
  const int counted = domains.size_among(board, square, count.clue->sets[0]);
  return counted > 0 && counted < domains.size(square);
}

bool tallies_fit(const Board& board) {
  std::size_t states = 0;
  for (const CountTerm& count : board.counts) {
    const Quota& quota = count.clue->quota;
    const std::int64_t length = count.end - count.begin;
    const std::int64_t cap =
        quota.at_most < length ? quota.at_most : std::min(quota.at_least, length);
    states += length * (cap + 1) * (count.clue->runs ? 2 : 1);
  }
  return states <= kMaxTallyStates && automata_unroll(board);
}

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
  for (const CountTerm& count : board.counts) {
    int root = -1;
    for (int at = count.begin; at < count.end; ++at) {
      if (can_change(board, domains, count, at)) root = join(root, at);
    }
    anchors_.push_back(root);
  }
  for (const AutomatonTerm& term : board.automata) {
    int root = -1;
    for (int at = term.begin; at < term.end; ++at) {
      if (can_change(term, &domains.rows()[board.cell(at)], board.labels)) root = join(root, at);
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
