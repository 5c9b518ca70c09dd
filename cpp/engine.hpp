// The engine's entry points. Each may be called from many threads at once.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "board/builder.hpp"
#include "inference/example.hpp"
#include "inference/weigher.hpp"
#include "options.hpp"

namespace gugo {

// A gap this small is taken for rounding.
inline constexpr double kOptimalWithin = 1e-6;

struct Labeling {
  bool optimal() const { return bound - score <= kOptimalWithin; }

  LabelSequence labels;
  double score = 0;
  double bound = 0;
  Stats stats;
  std::vector<int> played;  // by the paper's search; else empty
};

// What `marginals` finds. The array belongs to the caller.
struct Marginals {
  double* probabilities = nullptr;      // (squares, labels)
  std::optional<double> log_partition;  // if it is exact
};

// One sequence of a batch. Its priors are copied and checked on the thread that works on it.
template <class Answer>
struct Job {
  PriorsView view;
  Problem problem;
  Answer answer;
  std::exception_ptr error;  // a job that has one is skipped
};

// How to run a batch. Each sequence's own error is left in its job.
struct BatchOptions {
  int threads = 1;
  bool stop_at_error = false;  // later jobs may then be left undone
  Poll poll;
  // The calling thread runs this before it joins the others, which by then use the jobs.
  std::function<void()> meanwhile;
};

// All of these throw InputError, InfeasibleError, BudgetError, or Interrupted if `poll` says so.

Labeling label(const Problem& problem, const Options& options, const Poll& poll = {});

void label_batch(std::span<Job<Labeling>> jobs, const Options& options, const BatchOptions& batch);

// The rest use the default search, whatever `play_as_paper` says.
std::vector<Labeling> top_k(const Problem& problem, std::size_t k, const Options& options,
                            const Poll& poll = {});

void marginals_batch(std::span<Job<Marginals>> jobs, const Options& options,
                     const BatchOptions& batch);

void weigh_batch(std::span<Job<Weighing>> jobs, const SpanSets& sets, const Options& options,
                 const BatchOptions& batch);

// Each job's view holds logits of type T, and its mask.
template <class T>
void likelihood_batch(std::span<Job<Example<T>>> jobs, const BatchOptions& batch);

double score(const Problem& problem, const LabelSequence& labels, const Poll& poll = {});

// The squares of a legal labeling, most certain first.
std::vector<int> certainty_order(const Problem& problem, const LabelSequence& labels,
                                 const Poll& poll = {});

}  // namespace gugo
