// Solves a narrow region exactly, by bucket elimination (Dechter 1999), over max or log-sum.
//
// A variable's bucket holds every table that it is the first to be eliminated from. They are added
// up, the variable is taken out, and the result goes to the bucket of its next variable:
//
//   result(rest) = max, or log of the sum of exp, over x of own(x) + the sum of tables(x, rest)
//
// So buckets form a tree, and exp(joint - result) is p(x | rest). Walking back from the root gives
// the best assignment, a draw, or all marginals. Time and memory are the plan's table entries.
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
  void marginals(AlignedScores& out, Deadline& deadline, bool of_terms = false);
  // After `marginals` with `of_terms`: the same for a piece's planned choices, the last fastest.
  const double* marginals_of(int piece) const { return &outside_[starts_[piece]]; }

  // After kSum: the log of a legal assignment's probability.
  double log_probability(const Assignment& assignment);

  struct Evidence {
    int variable;                // a square's
    const std::uint8_t* labels;  // by label: 1 for those that it may have
  };
  // After kSum and `marginals`: the probability that all of it holds. It sums again only the
  // buckets from those variables up to where their paths meet.
  double probability(std::span<const Evidence> evidence, Deadline& deadline);

 private:
  using Piece = EliminationPlan::Piece;
  using Bucket = EliminationPlan::Bucket;
  static constexpr int kNone = EliminationPlan::kNone;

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
  void condition_rows(int size, std::size_t length, const double* result);
  void exponentiate_rows(int size, std::size_t length, const double* less);
  void reduce(int size, std::size_t length, double* result);
  void link_buckets();
  void score_places(const Bucket& bucket);
  void write(Assignment& assignment) const;
  std::size_t entries(int piece) const { return starts_[piece + 1] - starts_[piece]; }

  EliminationPlan plan_;
  const Region* region_ = nullptr;
  Mode mode_ = Mode::kMax;
  double inverse_temperature_ = 1;
  std::vector<std::size_t> starts_;  // by piece, into `tables_` and `outside_`
  AlignedScores tables_, outside_, joint_, scores_;
  AlignedVector<std::uint32_t> cells_;
  std::vector<int> steps_;               // by variable; all 0 between uses
  std::vector<int> places_;              // by variable: an index among its planned choices
  std::vector<int> bucket_of_, parent_;  // by variable, and by bucket; empty until needed
  Assignment scratch_;
  std::vector<int> found_;
  std::vector<Branch> branches_;
};

}  // namespace gugo
