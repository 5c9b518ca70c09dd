// Closes a large region by solving only the spots where its relaxation is in doubt.
//
// After some sweeps an assignment's score is the bound less a deficit on each term and variable,
// and on a long document nearly all deficits are 0. A spot is a connected set of variables around
// those that are not. It is solved as a region of its own, in the relaxation's moved scores, with
// each term on its border at its best over the outside. Spots share no term, so the bound plus
// their optima is a bound. If a spot's answer leaves a border term short of that best, the spot
// grows and is solved again; once none does, the assignment meets the bound and is optimal
// (Savchynskyy, Kappes, Swoboda and Schnoerr 2013). The proof assumes that no moved score is above
// 0, as holds after any whole sweep.
//
// A tree over the whole region would multiply the spots' work, where this adds it.
#pragma once

#include <functional>
#include <vector>

#include "solvers/ranking.hpp"
#include "solvers/relaxation.hpp"

namespace gugo {

class SpotSearch {
 public:
  // Fills the ranking from a spot, and returns a bound on what it may have missed, or -inf.
  using Solve = std::function<double(const Region& spot, Ranking& ranking)>;

  // The region must have only squares for variables. Changes the assignment within the spots,
  // unless over `most_doubts` variables are in doubt. Returns -inf if no live assignment beats it,
  // and else a bound on them.
  double run(const Region& region, const Relaxation::State& state, const Solve& solve,
             std::size_t most_doubts, Assignment& assignment, Deadline& deadline);
  // Whether the last run got as far as a spot, and so may have changed the assignment.
  bool any_solved() const { return !answers_.empty(); }

 private:
  static constexpr int kOutside = -2;
  static constexpr int kUnsolved = -1;

  struct Answer {
    double bound = 0;
    bool closed = true;
  };
  // A term that reaches out of the spot, at its best for each choice of the variable on `axis`.
  struct Border {
    int term;
    int axis;
    std::size_t best;  // in `projections_`
  };

  bool is_spent(const Region::Term& term) const;
  double moved_value(const Region::Term& term, int without_axis) const;
  void doubt(int variable);
  void doubt(const Region::Term& term);
  void find_doubts();
  void gather(int seed);
  bool answer(const Solve& solve);
  void build();
  void add_term(const Region::Touch& touch, double* row);
  bool check_borders();

  const Region* region_ = nullptr;
  const Relaxation::State* state_ = nullptr;
  Assignment* assignment_ = nullptr;
  std::vector<int> spot_of_;  // by variable: an index into `answers_`, or one of the two above
  std::vector<int> doubted_;  // every variable that is not outside
  std::vector<Answer> answers_;
  std::vector<double> deficits_;      // by term, while doubts are found
  std::vector<int> unmet_;            // border terms that are short of their best
  double overlooked_ = 0;             // the sum of the deficits that were too small to doubt
  std::vector<int> members_, place_;  // of the spot at hand, rising; by variable, its index there
  std::vector<Border> borders_;
  AlignedScores projections_;
  Region spot_;
  Ranking found_;
  Assignment held_;
  TermMaxima maxima_;
};

}  // namespace gugo
