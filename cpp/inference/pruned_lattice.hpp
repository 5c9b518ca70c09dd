// The likely labelings of a board, as a Markov chain, with a bound on the mass that it leaves out.
// Factors over two squares are ignored: see bounded_sums.hpp.
//
// A node is a square, its label, and the states of the clues that are open there. Let q be the
// distribution of the board's chain alone, which a backward pass gives. Then
//
//   mass(node) = the sum over arcs into it of mass(from) * q(label | label before) * exp(change),
//
// where `change` is what the clues add on that square plus the change in their bound, and so is
// never above 0. A node's mass therefore bounds that of all labelings through it. Arcs lighter than
// a threshold are dropped, and Z lies between the mass that reaches the end and that plus all that
// was dropped. The threshold is lowered until the two meet.
//
// Where that would take too many arcs, each light arc is instead kept at the threshold's mass, with
// the chance that makes this fair (Fearnhead and Clifford 2003). That is an unbiased estimate.
//
// It works in probabilities, and refuses a board on which those fall out of range.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "board/board.hpp"
#include "inference/factor_state.hpp"
#include "solvers/chain_sum.hpp"
#include "support/random.hpp"

namespace gugo {

// A probability that is surely this close to the true one counts as exact.
inline constexpr double kExactWithin = 1e-3;
// Where so small a share of the mass survives one step, what was rounded to 0 may have mattered.
inline constexpr double kLeastTrustedShare = 1e-30;
// A label's future may be rounded to 0 beside one that it cannot reach, and that loses in the end.
// This keeps each beta a bound; along a path, the betas cancel whatever they are.
inline constexpr double kAddedToBeta = 1e-60;

class PrunedLattice {
 public:
  struct Arc {
    int from, to;        // among the nodes of their squares
    double probability;  // of `to`, given `from`
  };
  // One square's nodes, and the arcs into them. Before a piece's first square there is one node.
  struct Layer {
    int size() const { return static_cast<int>(labels.size()); }
    std::span<const Arc> arcs_from(int node) const {
      return {arcs.data() + first_arcs[node], arcs.data() + first_arcs[node + 1]};
    }

    std::vector<int> labels;
    std::vector<Arc> arcs;
    std::vector<int> first_arcs;  // by node of the square before
  };
  // Squares that nothing but factors over two squares ties to any others.
  struct Piece {
    int begin, end;
    double lost = 0;  // bounds the mass that was dropped, as a multiple of the mass that was kept
  };

  // Cuts the board into pieces, only at `starts`, which rise from 0 to its end. It holds on to the
  // board. This and `build` return false for a board that is infeasible or out of range.
  bool load(const Board& board, std::span<const int> starts, Deadline& deadline);

  // Fills a piece's layers with up to `width` nodes each, aiming for `lost` within `tolerance`. For
  // an estimate it is infinite. The board's labeling `held` is never dropped. It also returns false
  // if time runs out.
  bool build(Piece& piece, std::span<const int> held, double tolerance, std::size_t width,
             Deadline& deadline);

  std::span<Piece> pieces() { return pieces_; }
  const Layer& layer(int square) const { return layers_[square]; }

 private:
  enum class Pass { kDone, kCrowded, kFailed };
  struct Pruning {
    double threshold = 0;
    std::size_t width = 0;  // with 0, a sweep gives up on a square that is not narrow
    bool draws = false;
  };
  // The arc of the labeling that is never dropped.
  struct Held {
    int from, label;
  };
  struct Masses {
    double kept = 0, dropped = 0;
    int held_node = -1;
  };
  struct Node {
    double mass;
    double outlook;  // the bound on what its open clues can still add
    int key;
  };
  // A clue that reads the square, and its state's place in the keys before and after, or -1.
  struct Reader {
    const StatefulTerm* term;
    int before, after;
  };

  bool look_back(Deadline& deadline);
  const ScaledTable<double>& edge_into(int square) const { return tables_[table_of_[square - 1]]; }
  Pass sweep(Piece& piece, std::span<const int> held, const Pruning& pruning, Deadline& deadline);
  Masses expand(int square, bool is_first, double opened, Held held, double least, bool draws);
  double enter(int square);
  double step(const Node& node, int square, int label, double& outlook);
  double keep_heaviest(Layer& layer, std::size_t width, int& held_node);
  void condition(const Piece& piece);

  const Board* board_ = nullptr;
  std::deque<FactorState> factors_;
  std::vector<StatefulTerm> terms_;
  Lists<const StatefulTerm*> opening_;  // by square
  std::vector<Piece> pieces_;
  std::vector<Layer> layers_;

  // The chain, in probabilities: q(b | a) on square t is edge(a, b) ahead[t][b] / beta[t - 1][a].
  std::vector<const PairTable*> edges_;  // the distinct ones, sorted
  std::vector<ScaledTable<double>> tables_;
  std::vector<int> table_of_;  // by edge
  AlignedScores ahead_, beta_, ones_;

  std::size_t arcs_ = 0;  // of the last sweep
  std::vector<const double*> discounts_;
  AlignedScores weights_;  // of one node's arcs
  std::vector<Reader> readers_;
  Random random_;
  int words_ = 1;  // of a key after the square
  KeyTable keys_before_, keys_;
  std::vector<Node> nodes_before_, nodes_;
  std::vector<int> order_, places_;
  std::vector<double> later_, earlier_;
};

}  // namespace gugo
