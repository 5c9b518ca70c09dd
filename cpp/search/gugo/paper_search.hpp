// The search of Qian et al., "Solving Sequential Text Classification as Board-Game Playing".
//
// Each move is chosen by simulations: select by Eq. 1, expand with random moves to the horizon,
// evaluate by Eq. 2, backpropagate the mean. Then Eq. 3 plays one. Both players maximise the same
// bonus, so no sign changes. docs/search.md says how the paper's open points are settled.
#pragma once

#include <vector>

#include "board/priors.hpp"
#include "search/gugo/position.hpp"
#include "search/gugo/witness.hpp"
#include "search/tree.hpp"
#include "support/random.hpp"

namespace gugo {

class PaperSearch {
 public:
  // `clues` is the board without priors. Returns the squares in the order played; the labeling is
  // the witness's. If time runs out, the squares that are left keep the witness's labels.
  std::vector<int> run(const Board& clues, const Priors& priors, Witness& witness,
                       const Options& options, Deadline& deadline, Stats& stats);

 private:
  using Move = Position::Move;

  // Untried moves are drawn in the order next, next + step, ... modulo the number of moves. With a
  // step coprime to that, each comes once and no list is kept.
  struct Node {
    Move next = 0;
    Move step = 0;  // 0 until the first draw
    Move left = 0;
  };
  struct Candidate {
    double confidence;
    Move move;
    NodeId child;
  };

  void simulate();
  bool expand_untried(NodeId node);
  EdgeId select(NodeId node);
  void extend(Step step, double gain);
  bool make_random_move();
  void backpropagate();
  double root_mean() const;
  void rate_moves(double mean);
  void reuse(NodeId child, double raise);
  bool must_stop();

  const Options* options_ = nullptr;
  Deadline* deadline_ = nullptr;
  Stats* stats_ = nullptr;
  Random random_;
  Position position_;
  Tree<Node> tree_;
  std::vector<Step> path_;
  int labels_ = 0;
  int horizon_ = 0;
  double low_ = 0, high_ = 0;  // the range of values seen in this tree
  std::vector<double> log_priors_;
  std::vector<EdgeId> ties_, edge_of_;
  std::vector<Move> legal_;
  std::vector<Candidate> candidates_;
};

}  // namespace gugo
