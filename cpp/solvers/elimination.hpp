// Solves a narrow region exactly, by variable elimination.
#pragma once

#include <vector>

#include "solvers/elimination_plan.hpp"
#include "solvers/ranking.hpp"

namespace gugo {

class Elimination {
 public:
  enum class Mode { kMax, kSum };

  EliminationPlan& plan() { return plan_; }

  // Carries out the plan. Returns false if time ran out; else the calls below may follow.
  bool run(const Region& region, Mode mode, Deadline& deadline, double inverse_temperature = 1);

  // After kMax: one best assignment.
  void best(Assignment& assignment);
  // After kMax: offers as many of the best as the ranking holds. Returns false if time ran out.
  bool rank(Ranking& ranking, Deadline& deadline);
  // After kSum: draws an assignment.
  void sample(Random& random, Assignment& assignment);
  // Writes, for the choices in the plan and laid out as Region::unary: after kSum, probabilities;
  // after kMax, how far the best assignment with that choice is behind the best of all.
  void marginals(Values& out, Deadline& deadline);

 private:
  using Piece = EliminationPlan::Piece;
  using Bucket = EliminationPlan::Bucket;

  // An assignment that follows `parent` until `bucket`, takes `place` there, and then does its
  // best.
  struct Branch {
    double loss;
    int parent, bucket, place;

    bool operator<(const Branch& other) const { return loss > other.loss; }
  };

  double* fill_table(const Region::Term& term, int axis, const double* from, double* out);
  void fill(const Piece& piece, double* out);
  std::size_t align(const Bucket& bucket, const Piece& piece);
  std::size_t join(const Bucket& bucket);
  void score_places(const Bucket& bucket);
  void write(Assignment& assignment) const;
  std::size_t entries(int piece) const { return starts_[piece + 1] - starts_[piece]; }

  EliminationPlan plan_;
  const Region* region_ = nullptr;
  Mode mode_ = Mode::kMax;
  double inverse_temperature_ = 1;
  std::vector<std::size_t> starts_;  // by piece, into `tables_` and `outside_`
  Values tables_, outside_, joint_, scores_;
  std::vector<std::uint32_t, RawAllocator<std::uint32_t>> cells_;
  std::vector<int> steps_;   // by variable; all 0 between uses
  std::vector<int> places_;  // by variable: an index among its planned choices
  Assignment scratch_;
  std::vector<int> found_;
  std::vector<Branch> branches_;
};

}  // namespace gugo
