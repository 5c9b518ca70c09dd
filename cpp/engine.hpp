// The engine's entry points. Each may be called from many threads at once.
#pragma once

#include <exception>
#include <memory>
#include <span>
#include <vector>

#include "board/builder.hpp"
#include "options.hpp"

namespace gugo {

inline constexpr double kOptimalWithin = 1e-6;

struct Labeling {
  bool optimal() const { return bound - score <= kOptimalWithin; }

  Labels labels;
  double score = 0;
  double bound = 0;
  Stats stats;
  std::vector<int> played;  // by the paper's search; else empty
};

// One sequence of a batch. Its priors are copied and checked on the thread that labels it.
struct Job {
  PriorsView view;
  Problem problem;
  Labeling labeling;
  std::exception_ptr error;  // a job that has one is skipped
};

// All of these throw InputError, InfeasibleError, BudgetError, or Interrupted if `poll` says so.

Labeling label(const Problem& problem, const Options& options, const Poll& poll = {});

// Leaves each sequence's own error in its job. With `stop_at_error`, later jobs may be left undone.
// The calling thread runs `meanwhile` before it joins the others, which by then use the jobs.
void label_batch(std::span<Job> jobs, const Options& options, int threads, bool stop_at_error,
                 const Poll& poll = {}, const std::function<void()>& meanwhile = {});

// These two use the default search, whatever `play_as_paper` says.
std::vector<Labeling> top_k(const Problem& problem, std::size_t k, const Options& options,
                            const Poll& poll = {});
// Writes (squares, labels) probabilities, and returns whether they are exact.
bool marginals(const Problem& problem, const Options& options, double* out, const Poll& poll = {});

double score(const Problem& problem, const Labels& labels, const Poll& poll = {});

// The squares of a legal labeling, most certain first.
std::vector<int> certainty_order(const Problem& problem, const Labels& labels,
                                 const Poll& poll = {});

}  // namespace gugo
