// A board in the middle of the paper's game, with make and unmake.
#pragma once

#include <cstdint>
#include <vector>

#include "board/board.hpp"
#include "clues/count.hpp"
#include "options.hpp"

namespace gugo {

class Position {
 public:
  // A move is slot * labels + label, where a slot indexes the squares that may be played now.
  using Move = std::uint32_t;

  // An empty board. `board` holds the clues alone, without priors.
  void reset(const Board& board, const PaperOptions& options, Stats& stats);

  int filled() const { return static_cast<int>(history_.size()); }
  bool is_empty(int square) const { return labels_[square] == kEmpty; }
  // Eq. 2: the weights of the clues whose squares are all filled.
  double value() const { return history_.empty() ? 0 : history_.back().value; }

  // Banned ones included.
  Move moves() const {
    return static_cast<Move>(board_->labels) * (directed_    ? 1
                                                : anywhere() ? board_->squares
                                                             : open_.size());
  }
  int square(Move move) const {
    const int slot = static_cast<int>(move / board_->labels);
    if (directed_) return backward_ ? board_->squares - 1 - filled() : filled();
    return anywhere() ? slot : open_[slot];
  }
  int label(Move move) const { return static_cast<int>(move % board_->labels); }

  // What the move would add to the value; -inf if it is banned.
  double gain(Move move);
  void make(Move move, double gain);
  void unmake();

  // About the work of one `gain`.
  std::size_t cost() const { return cost_; }

 private:
  static constexpr int kEmpty = -1;

  struct Played {
    int square;
    int slot;            // that it had in `open_`, or -1
    std::size_t others;  // the size of `open_` without it
    double value;
  };
  // One square's clues for one label, and the labels of all squares that those clues read.
  struct Memo {
    std::uint64_t context;
    std::uint32_t move = UINT32_MAX;
    double gain;
  };

  bool anywhere() const { return neighbors_only_ && history_.empty(); }
  void list_contexts();
  void open_neighbors(int square);
  GUGO_APART void move_states(int square, int piece, int change);
  GUGO_APART double with_states(double sum, int at, int piece);
  double local_gain(int square, int label);
  double memoized_gain(int square, int label);
  bool adds_to(const CountTerm& count, int square, int label) const;

  const Board* board_ = nullptr;
  Stats* stats_ = nullptr;
  bool directed_ = false, backward_ = false, neighbors_only_ = false, memoize_ = false;
  bool stateful_ = false;  // the board has clues with a state
  int grid_width_ = 0;
  std::size_t cost_ = 0;
  ClueIndex index_;
  LabelSequence labels_;
  std::vector<int> open_;
  std::vector<std::uint8_t> reached_;  // open or filled
  std::vector<Played> history_;
  std::vector<std::pair<CountTerm, std::int64_t>> tallies_;  // with the least that it can come to
  std::vector<std::pair<StatefulTerm, int>> unfilled_;  // each other clue, with its empty squares
  std::vector<int> first_context_, contexts_;  // by square; none if they do not fit in 64 bits
  std::vector<Memo> memos_;
};

}  // namespace gugo
