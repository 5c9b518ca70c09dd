// MM-Tag's search (Lao et al. 2018, Algorithm 1): left to right, guided by a policy and a value.
//
// A node is a prefix of labels. A simulation selects a path by PUCT, has the new leaf evaluated,
// expands every legal move there with the policy as its prior and Q = 0, and backpropagates the
// value. Once the root has `simulations` visits, its most visited move is played.
//
// The played child becomes the root with its subtree. What happens below a node depends on nothing
// above it, so that subtree is exactly how a fresh search from there would begin: topping it up
// gives the visit counts of the paper's algorithm, and a tree never outgrows simulations + 1 nodes.
//
// The search never calls the network. It plays many sequences side by side and stops each at a
// leaf:
//
//   while (!search.done()) search.backpropagate(evaluate(search.select()));
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "search/tree.hpp"

namespace gugo {

struct GuidedOptions {
  std::int64_t simulations = 1;  // K, for each position
  double exploration = 1;        // the paper's lambda
  std::int64_t batch_size = 1;   // the most sequences in play at once
};

// The moves that break no ban and leave a legal end.
class LegalMoves {
 public:
  // A nonzero entry allows. `transition` is (C, C), row-major; no sequence is longer than
  // `longest`.
  LegalMoves(std::span<const std::uint8_t> transition, std::span<const std::uint8_t> start,
             std::span<const std::uint8_t> end, std::int64_t longest);

  int labels() const { return labels_; }

  // Writes the labels that may follow `previous` (-1 at the start) with `after` squares to come.
  void list(int previous, std::int64_t after, std::vector<int>& moves) const;

 private:
  int labels_;
  std::vector<std::uint8_t> follows_;  // row 0 is the start, row 1 + c is label c
  std::vector<std::uint8_t> ends_;     // row r: can end r squares on; the last row holds for more
};

// A state to evaluate: its parent's labels and one more.
struct Leaf {
  std::int64_t sequence;
  std::int64_t position;  // how many labels the state holds
  std::int64_t label;     // the last of them; -1 at position 0
  std::int64_t slot;      // names the state for as long as it can become a parent
  std::int64_t parent;    // the parent's slot; -1 at position 0
};

// What was played, with the sequences' squares laid end to end.
struct GuidedRecord {
  std::vector<std::int32_t> labels;
  std::vector<std::int32_t> visits;  // C for each square: N of the root's moves
  std::vector<double> values;        // of the state that the square's move led to
};

class GuidedSearch {
 public:
  static constexpr std::int64_t kMaxTreeEdges = 1U << 24U;
  static constexpr std::int64_t kMaxRecordCells = 1U << 30U;

  // With `draws`, one number in [0, 1) for each square, moves are drawn in proportion to visits.
  GuidedSearch(std::span<const std::int64_t> lengths, LegalMoves legal, GuidedOptions options,
               std::span<const double> draws = {});

  bool done() const { return unfinished_ == 0; }
  int labels() const { return legal_.labels(); }
  std::int64_t slots() const { return slots_; }  // every slot is below this
  const GuidedRecord& record() const { return record_; }

  // At most one leaf for each sequence in play; perhaps none, so that each call is short.
  // Until `backpropagate` takes their evaluations, it gives the same leaves again.
  std::span<const Leaf> select();

  // Takes C weights and a value for each leaf. If it throws, nothing has changed.
  void backpropagate(std::span<const double> policy, std::span<const double> value);

 private:
  struct State {
    std::int32_t slot = 0;
    double value = 0;
  };

  struct Game {
    Tree<State> tree;
    std::vector<Step> path;      // from the root to the leaf that is out
    std::int64_t sequence = -1;  // -1 between sequences
    std::int64_t played = 0;
  };

  std::int64_t length(std::int64_t sequence) const {
    return offsets_[sequence + 1] - offsets_[sequence];
  }
  bool advance(Game& game);
  bool begin(Game& game);
  bool simulate(Game& game);
  void expand(Game& game, NodeId id, const Leaf& leaf, const double* policy);
  EdgeId choose(const Game& game) const;
  void play(Game& game);
  void check(std::span<const double> policy, std::span<const double> value) const;
  std::int32_t take_slot();

  LegalMoves legal_;
  GuidedOptions options_;
  std::vector<std::int64_t> offsets_;  // of each sequence's first square, and of the end
  std::vector<double> draws_;
  std::vector<std::int64_t> queue_;  // sequences not begun, the longest last
  std::size_t unfinished_ = 0;
  std::vector<Game> games_;
  std::vector<Leaf> leaves_;
  std::vector<std::size_t> waiting_;  // the game of each leaf
  std::int64_t slots_ = 0;
  std::vector<std::int32_t> free_slots_;
  std::vector<std::uint8_t> kept_;  // one for each slot ever taken; all 0 outside `play`
  std::vector<int> moves_;
  GuidedRecord record_;
};

}  // namespace gugo
