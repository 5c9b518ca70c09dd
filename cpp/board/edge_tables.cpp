#include "board/edge_tables.hpp"

#include "support/errors.hpp"

namespace gugo {

void EdgeTables::reset(int edges) {
  node_of_.assign(edges, 0);
  nodes_.assign(1, Node{});
}

int EdgeTables::extend(int node, const Part& part) {
  const int last = nodes_[node].last_child;
  if (last >= 0 && nodes_[last].part == part) return last;
  nodes_.push_back({.part = part, .parent = node});
  return nodes_[node].last_child = static_cast<int>(nodes_.size()) - 1;
}

void EdgeTables::build(int node, int labels, Sum& sum, Deadline& deadline) {
  parts_.clear();
  for (; node != 0; node = nodes_[node].parent) parts_.push_back(nodes_[node].part);
  if (sum.table.labels() == labels && sum.parts == parts_) return;
  sum.table.reset(labels);
  for (const Part& part : parts_) {
    if (part.table != nullptr) {
      sum.table.add(part.table, part.weight, part.transposed);
      continue;
    }
    for (const int first : part.clue->sets[0].members()) {
      for (const int second : part.clue->sets[1].members())
        sum.table.add(first, second, part.weight);
    }
  }
  sum.parts = parts_;
  deadline.spend(std::size_t{4} * labels * labels);
}

void EdgeTables::finish(Board& board, Deadline& deadline) {
  wanted_.clear();
  for (const int node : node_of_) {
    if (nodes_[node].sum >= 0) continue;
    nodes_[node].sum = static_cast<int>(wanted_.size());
    wanted_.push_back(node);
  }
  if (wanted_.size() * board.labels * board.labels > kMaxTableEntries) {
    throw InputError(text("the clues give ", wanted_.size(), " different tables of ", board.labels,
                          " by ", board.labels, " to neighbouring fragments, past the limit of ",
                          kMaxTableEntries, " entries; split the sequence"));
  }
  if (sums_.size() < wanted_.size()) sums_.resize(wanted_.size());
  for (std::size_t k = 0; k < wanted_.size(); ++k) {
    build(wanted_[k], board.labels, sums_[k], deadline);
  }
  board.edges.resize(node_of_.size());
  for (std::size_t edge = 0; edge < node_of_.size(); ++edge) {
    board.edges[edge] = &sums_[nodes_[node_of_[edge]].sum].table;
  }
  board.blank_edge = nodes_[0].sum < 0 ? nullptr : &sums_[nodes_[0].sum].table;
}

}  // namespace gugo
