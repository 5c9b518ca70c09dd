// Values a position by a bound on its best completion.
//
// Score is moved between terms and variables in ways that change no assignment's total:
//
//   score(x) = bound + sum over variables v of rest[v][x_v]
//                    + sum over terms t of (t(x) + sum over its variables v of message[t][v][x_v]).
//
// Once every term has been drawn on, no part of either sum is above 0, so `bound` is a bound. A
// sweep visits the variables in order (sequential reweighted message passing; Kolmogorov 2015):
//
//   draw    for each term t behind v: best[a] = the max of t's part with x_v = a;
//           rest[v] += best, message[t][v] -= best
//   settle  top = max of rest[v]; bound += top, rest[v] -= top
//   share   each term ahead of v takes rest[v] / max(terms behind, terms ahead) into its message
//
// That is dynamic programming along the sequence with every other clue priced in; on a chain one
// sweep is exact. The bound holds at every moment and never rises, so a choice is struck as soon as
// its own deficit takes it to the cutoff. From then on the bound is on assignments above the
// cutoff alone, which assumes that the cutoff never falls. A sweep costs Region::cost.
#pragma once

#include <cstdint>
#include <vector>

#include "regions/region.hpp"
#include "solvers/term_maxima.hpp"
#include "support/deadline.hpp"

namespace gugo {

class Relaxation {
 public:
  // All that a child needs to start from where its parent stopped.
  struct State {
    void copy(const State& other) {
      copy_scores(other.rest, rest);
      copy_scores(other.messages, messages);
      fixed = other.fixed;
      bound = other.bound;
    }
    std::size_t bytes() const {
      return sizeof(State) + (rest.size() + messages.size()) * sizeof(double) + fixed.size();
    }

    AlignedScores rest;               // laid out as Region::unary; -inf for a struck choice
    AlignedScores messages;           // added to the terms; see Region::Argument
    std::vector<std::uint8_t> fixed;  // one choice is left, and its pairs are spent
    double bound = 0;
  };

  // Each of these three returns false once nothing above the cutoff is left. When time is up they
  // stop early with a bound that holds, if a loose one.
  bool start(const Region& region, Deadline& deadline);
  bool sweep(bool forward, double cutoff);
  bool play(int variable, int choice, double cutoff);

  // Reads off an assignment. Best just after a backward sweep.
  void round(Assignment& assignment);

  State& state() { return state_; }
  const State& state() const { return state_; }
  double bound() const { return state_.bound; }
  // No assignment with this choice scores higher, as of the last backward sweep.
  const double* ceilings(int variable) const { return &ceilings_[region_->variables[variable].at]; }

 private:
  enum class Pass { kFirst, kForward, kBackward, kGather };

  bool run(Pass pass, double cutoff, std::span<const int> order);
  bool visit(int variable, Pass pass, double cutoff);
  void prefetch_messages(int variable, bool backward) const;
  template <int kWidth>
  bool visit_with(int variable, Pass pass, double cutoff);
  void fix(int variable);
  void add_conditional(const Region::Touch& touch, int variable, const Assignment& assignment,
                       double* scores);

  const Region* region_ = nullptr;
  Deadline* deadline_ = nullptr;
  State state_;
  AlignedScores ceilings_, row_, scores_, masked_;
  TermMaxima maxima_;
};

}  // namespace gugo
