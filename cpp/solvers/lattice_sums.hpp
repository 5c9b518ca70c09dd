// Forward-backward over the lattice: log Z, and expected counts under p(y) ~ exp(score(y)).
//
// The forward pass keeps its nodes and arcs, and the backward pass follows them the other way:
//
//   backward(i - 1, q, a) = sum over b of edge(a, b) * factor(q, b) * backward(i, next(q, b), b),
//
// where an arc's factor holds its square's own score, its automata's step and the square's scale.
// Then forward * backward is a node's probability. Both run in scaled probabilities, and again in
// logarithms if those prove out of range. Factors are ignored. The board must outlive the results.
#pragma once

#include <functional>
#include <vector>

#include "solvers/lattice.hpp"
#include "support/random.hpp"

namespace gugo {

class LatticeSums {
 public:
  // Returns false if a square has more than `width` nodes, or time runs out. If no labeling is
  // legal, `log_partition` is -inf and nothing else may be asked.
  bool exact(const Board& board, std::size_t width, Deadline& deadline);

  // Thins instead. A square keeps a weighted sample of about `width` nodes, which leaves every
  // sum unbiased (Fearnhead and Clifford 2003). The nodes of the labeling
  // `legal` are always kept, and the better it is, the fewer others are visited. Returns false if
  // time ran out before the first square.
  bool estimate(const Board& board, const LabelSequence& legal, std::size_t width, Random& random,
                Deadline& deadline);

  // Writes, in padded rows, the best score with each label on each square, or -inf where that is
  // `floor` or less. Returns false as `exact` does, or if there is no such labeling.
  bool maxima(const Board& board, double floor, std::size_t width, Deadline& deadline,
              AlignedScores& out);

  // These follow `exact` or `estimate`.
  bool is_exact() const { return !thinned_; }
  double log_partition() const { return log_total_; }
  // Writes (squares, labels) probabilities.
  void marginals(double* out) const;
  // Adds the expected number of times that each label follows each: (labels, labels).
  void add_pair_counts(double* out);
  // That each square from `begin` to `end` has an allowed label. It visits only those squares.
  double probability(int begin, int end, const std::function<bool(int square, int label)>& allowed);

 private:
  template <class Ring>
  class Forward;

  // What a forward pass may leave out.
  struct Thinning {
    std::size_t width;
    double floor = kBan;                   // on every node's bound
    const LabelSequence* legal = nullptr;  // without one, it refuses
    Random* random = nullptr;
  };
  struct Node {
    double forward, backward;
    int label;
  };
  struct Arc {
    double factor;
    int node, label;
  };
  // Nodes with one key, and the arcs from them to the next square. Each ends where the next begins.
  struct Fan {
    int first_member, first_arc;
  };
  // The nodes on a square, and the fans into it.
  struct Square {
    int first_node, first_fan;
    double scale = 0;  // that brought their total to one
  };

  std::vector<double> rest_of(const LabelSequence& legal);
  bool run(const Thinning& thinning, Deadline& deadline);
  template <class Ring>
  bool run_forward(const Thinning& thinning, Deadline& deadline);
  template <class Ring>
  bool run_backward(Deadline& deadline);
  template <class Ring>
  const double* table_into(int square);
  template <class Ring, class Visit>
  void for_each_fan_member(int square, const Visit& visit);
  template <class Call>
  auto in_own_ring(const Call& call) const;

  std::span<const int> members_of(int fan) const {
    return {members_.data() + fans_[fan].first_member,
            members_.data() + fans_[fan + 1].first_member};
  }
  std::span<const Arc> arcs_of(int fan) const {
    return {arcs_.data() + fans_[fan].first_arc, arcs_.data() + fans_[fan + 1].first_arc};
  }
  std::span<const Node> nodes_on(int square) const {
    return {nodes_.data() + squares_[square].first_node,
            nodes_.data() + squares_[square + 1].first_node};
  }

  Lattice lattice_;
  bool priced_ = false;
  bool in_logs_ = false;
  bool thinned_ = false;
  double log_total_ = 0;
  std::vector<Node> nodes_;  // the first is the start
  std::vector<Arc> arcs_;
  std::vector<int> members_;
  std::vector<Fan> fans_;
  std::vector<Square> squares_;
  // The last edge table, kept from board to board: as given, and in the ring less its greatest.
  AlignedScores given_, table_, opening_;
  const double* table_source_ = nullptr;
  double table_zero_ = 0;  // tells the ring
  double table_top_ = 0, top_ = 0;
  AlignedScores row_, own_, outlook_, counts_;
  std::vector<double> walk_;
};

}  // namespace gugo
