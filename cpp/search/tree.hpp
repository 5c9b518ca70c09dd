// The game tree that the paper's search, the default search and MM-Tag share.
//
// Nodes and edges live in arenas and refer to each other by 32-bit index. A node's edges are one
// slice of five parallel arrays, so that Eq. 1 runs over them as a vector kernel:
//
//   nodes   [ first | count | room | visits | payload ] ...
//                |
//   edges        +-> move[]  child[]  value[]  prior[]  visits[]
//
// A node is made when it is first visited. A driver selects a path of `Step`s, values its end in
// any way and at any later time, and hands the path back to `backpropagate`.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "search/puct.hpp"

namespace gugo {

using NodeId = std::uint32_t;
using EdgeId = std::uint32_t;
inline constexpr NodeId kNoNode = UINT32_MAX;
inline constexpr NodeId kRoot = 0;

struct Step {
  NodeId node;
  EdgeId edge;  // one of that node's
};

template <class Payload>
class Tree {
 public:
  struct Node {
    EdgeId first = 0;
    std::uint32_t count = 0;
    std::uint32_t room = 0;    // count <= room
    std::uint32_t visits = 0;  // the sum of its edges' visits
    Payload payload{};
  };

  // Leaves only a root, and keeps the arenas' memory.
  void reset(Payload root = {}) {
    nodes_.clear();
    edges_.used = 0;
    nodes_.push_back({.payload = std::move(root)});
  }

  Node& node(NodeId id) { return nodes_[id]; }
  const Node& node(NodeId id) const { return nodes_[id]; }
  std::size_t size() const { return nodes_.size(); }
  std::size_t bytes() const { return nodes_.size() * sizeof(Node) + edges_.used * kEdgeBytes; }

  std::uint32_t move(EdgeId edge) const { return edges_.move[edge]; }
  NodeId child(EdgeId edge) const { return edges_.child[edge]; }
  double& value(EdgeId edge) { return edges_.value[edge]; }
  double value(EdgeId edge) const { return edges_.value[edge]; }
  double& prior(EdgeId edge) { return edges_.prior[edge]; }
  double visits(EdgeId edge) const { return edges_.visits[edge]; }

  // Makes room for `room` edges. This may move the node's edges, which changes their ids.
  void reserve(NodeId id, std::uint32_t room) {
    Node& at = nodes_[id];
    if (room <= at.room) return;
    const EdgeId first = edges_.allocate(room);
    edges_.copy(edges_, at.first, at.count, first);
    at.first = first;
    at.room = room;
  }

  EdgeId add_edge(NodeId id, std::uint32_t move, double prior, double value = 0) {
    if (nodes_[id].count == nodes_[id].room) reserve(id, std::max(1U, 2 * nodes_[id].room));
    const EdgeId edge = nodes_[id].first + nodes_[id].count++;
    edges_.move[edge] = move;
    edges_.child[edge] = kNoNode;
    edges_.value[edge] = value;
    edges_.prior[edge] = prior;
    edges_.visits[edge] = 0;
    return edge;
  }

  NodeId add_child(EdgeId edge, Payload payload = {}) {
    nodes_.push_back({.payload = std::move(payload)});
    return edges_.child[edge] = static_cast<NodeId>(nodes_.size() - 1);
  }

  // The first edge with the greatest Eq. 1, reading Q as (Q - low) * scale.
  EdgeId select(NodeId id, double exploration, double low = 0, double scale = 1) {
    const Node& at = nodes_[id];
    if (scores_.size() < at.count) scores_.resize(at.count);
    const MoveStats moves{&edges_.value[at.first], &edges_.prior[at.first],
                          &edges_.visits[at.first], static_cast<int>(at.count)};
    const Puct rule{low, scale, exploration * std::sqrt(static_cast<double>(at.visits))};
    return at.first + puct_select(moves, rule, scores_.data());
  }

  // Eq. 1 of each edge, from the last `select`.
  const double* scores() const { return scores_.data(); }

  void visit(Step step) {
    ++nodes_[step.node].visits;
    edges_.visits[step.edge] += 1;
  }

  // Counts a visit along the path and folds `result` into each edge's mean.
  void backpropagate(std::span<const Step> path, double result) {
    for (const Step& step : path) {
      visit(step);
      double& mean = edges_.value[step.edge];
      mean += (result - mean) / edges_.visits[step.edge];
    }
  }

  // Makes `id` the root and drops all that is not below it. Every id changes.
  void play(NodeId id) {
    spare_nodes_.assign(1, nodes_[id]);
    spare_edges_.used = 0;
    for (std::size_t next = 0; next < spare_nodes_.size(); ++next) {
      const std::uint32_t count = spare_nodes_[next].count;
      const EdgeId first = spare_edges_.allocate(count);
      spare_edges_.copy(edges_, spare_nodes_[next].first, count, first);
      spare_nodes_[next].first = first;
      spare_nodes_[next].room = count;
      for (EdgeId edge = first; edge < first + count; ++edge) {
        NodeId& below = spare_edges_.child[edge];
        if (below == kNoNode) continue;
        spare_nodes_.push_back(nodes_[below]);
        below = static_cast<NodeId>(spare_nodes_.size() - 1);
      }
    }
    std::swap(nodes_, spare_nodes_);
    std::swap(edges_, spare_edges_);
  }

 private:
  static constexpr std::size_t kEdgeBytes = 2 * sizeof(std::uint32_t) + 3 * sizeof(double);

  struct Edges {
    std::vector<std::uint32_t> move;
    std::vector<NodeId> child;
    std::vector<double> value, prior, visits;
    std::size_t used = 0;

    EdgeId allocate(std::size_t count) {
      used += count;
      if (used > move.size()) {
        const std::size_t size = used + used / 2;
        move.resize(size);
        child.resize(size);
        value.resize(size);
        prior.resize(size);
        visits.resize(size);
      }
      return static_cast<EdgeId>(used - count);
    }

    void copy(const Edges& source, EdgeId from, std::uint32_t count, EdgeId to) {
      for (std::uint32_t k = 0; k < count; ++k) {
        move[to + k] = source.move[from + k];
        child[to + k] = source.child[from + k];
        value[to + k] = source.value[from + k];
        prior[to + k] = source.prior[from + k];
        visits[to + k] = source.visits[from + k];
      }
    }
  };

  std::vector<Node> nodes_, spare_nodes_;
  Edges edges_, spare_edges_;
  std::vector<double> scores_;
};

}  // namespace gugo
