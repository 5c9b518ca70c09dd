#include "engine.hpp"

#include <atomic>

#include "inference/likelihood.hpp"
#include "search/default/default_search.hpp"
#include "search/gugo/paper_search.hpp"
#include "support/threads.hpp"

namespace gugo {
namespace {

// A batch with less work than this, in table entries, is done before a thread could start.
constexpr std::size_t kWorkPerThread = 500'000;
// After this much work a thread's buffers may be large, and are given back.
constexpr std::size_t kWorkToRelease = 50'000'000;
// A loss may not be estimated, so its lattice may have all the states of a dozen fields in any
// order.
constexpr std::size_t kWidestExactLattice = std::size_t{1} << 17;

// Buffers that only grow, so that a warm search allocates nothing.
struct Workspace {
  BoardBuilder builder, clue_builder;
  DefaultSearch search;
  Witness witness;
  PaperSearch paper;
  Inference inference;
  Likelihood likelihood;
  Weigher weigher;
  Problem problem;  // for a job whose priors nothing keeps
};

// Takes the thread's workspace for one call. A signal handler that calls the engine in the middle
// of that call finds none, and makes its own.
class Lease {
 public:
  explicit Lease(Deadline& deadline) : deadline_(deadline), held_(std::move(spare())) {
    if (!held_) held_ = std::make_unique<Workspace>();
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    if (deadline_.spent() < kWorkToRelease && std::uncaught_exceptions() == 0)
      spare() = std::move(held_);
  }

  Workspace& operator*() const { return *held_; }
  Workspace* operator->() const { return held_.get(); }

 private:
  static std::unique_ptr<Workspace>& spare() {
    thread_local std::unique_ptr<Workspace> workspace;
    return workspace;
  }

  Deadline& deadline_;
  std::unique_ptr<Workspace> held_;
};

[[noreturn]] void fail(const Board& board, double bound) {
  if (bound != kBan) {
    throw BudgetError(
        "the search found no legal labeling, and no proof that there is none; raise simulations"
        " or time_limit, or give some bans a finite weight");
  }
  for (int square = 0; square < board.squares; ++square) {
    if (*std::max_element(board.row(square), board.row(square) + board.labels) != kBan) continue;
    throw InfeasibleError(text("no labeling is legal: every label is banned at position ", square));
  }
  throw InfeasibleError(
      "no labeling is legal: the bans contradict each other; drop one, or give it a finite weight");
}

// Leaves a legal labeling in the search's ranking, or throws. Returns the bound.
double find_best(Workspace& space, Board& board, const Options& options, Deadline& deadline,
                 Stats& stats) {
  space.search.begin(options, deadline, stats);
  const double bound = space.search.best(board);
  if (space.search.ranking().empty()) fail(board, bound);
  return bound;
}

Labeling label_with(Workspace& space, const Problem& problem, const Options& options,
                    Deadline& deadline) {
  Labeling result;
  if (problem.priors.squares() == 0) return result;
  deadline.start(options.time_limit);
  Board& board = space.builder.build(problem, deadline);
  if (!options.play_as_paper) {
    result.bound = find_best(space, board, options, deadline, result.stats);
    const Ranking& ranking = space.search.ranking();
    result.labels.assign(ranking.labels(0).begin(), ranking.labels(0).end());
    result.score = ranking.best();
    return result;
  }
  const double bound = space.witness.reset(board, options, deadline);
  if (space.witness.labels().empty()) fail(board, bound);
  const Board& clues = space.clue_builder.build(problem, deadline, false);
  result.stats.record(Solver::kPaper);
  result.played =
      space.paper.run(clues, problem.priors, space.witness, options, deadline, result.stats);
  result.labels = space.witness.labels();
  result.score = board.score(result.labels);
  result.bound = kInfinity;
  return result;
}

// Lays out a job in the workspace's own memory. Returns null if it has no squares.
template <class Answer>
Board* lay(Workspace& space, const Job<Answer>& job, Deadline& deadline) {
  space.problem.priors.assign(job.view);
  if (space.problem.priors.squares() == 0) return nullptr;
  space.problem.shared = job.problem.shared;
  space.problem.own = job.problem.own;
  return &space.builder.build(space.problem, deadline);
}

// The best labeling, or with `any` the first that is legal. None means a proof that there is none.
std::span<const int> find_legal(Workspace& space, Board& board, bool any, const Options& options,
                                Deadline& deadline) {
  const Deadline::Share share(deadline, 2);
  Stats stats;
  space.search.begin(options, deadline, stats);
  const double bound = any ? space.search.any_legal(board) : space.search.best(board);
  if (!space.search.ranking().empty()) return space.search.ranking().labels(0);
  if (bound != kBan) fail(board, bound);
  return {};
}

void find_marginals(Workspace& space, Job<Marginals>& job, const Options& options,
                    Deadline& deadline) {
  Marginals& answer = job.answer;
  deadline.start(options.time_limit);
  answer.log_partition = 0;
  Board* board = lay(space, job, deadline);
  if (board == nullptr) return;
  Posterior posterior{answer.probabilities};
  const auto best = [&] { return find_legal(space, *board, false, options, deadline); };
  space.inference.exact_or_close(*board, std::cref(best), options, deadline, posterior);
  if (posterior.exact && posterior.log_partition == kBan) fail(*board, kBan);
  answer.log_partition = posterior.exact ? std::optional(posterior.log_partition) : std::nullopt;
}

void weigh(Workspace& space, Job<Weighing>& job, const SpanSets& sets, const Options& options,
           Deadline& deadline) {
  deadline.start(options.time_limit);
  Board* board = lay(space, job, deadline);
  if (board == nullptr) return;
  const auto rank = [&](Board& part, std::size_t k) -> const Ranking& {
    Stats stats;
    const double bound = find_best(space, part, options, deadline, stats);
    if (k > 1) space.search.widen(part, k, bound);
    return space.search.ranking();
  };
  space.weigher.run(*board, sets, std::cref(rank), options, deadline, job.answer);
}

template <class T>
void find_likelihood(Workspace& space, Job<Example<T>>& job, Deadline& deadline) {
  Example<T>& example = job.answer;
  if (example.scores != nullptr) {
    std::fill_n(example.scores, job.view.squares * job.view.labels, T{0});
    std::fill_n(example.tables, (job.view.labels + 2) * job.view.labels, T{0});
  }
  Board* board = lay(space, job, deadline);
  if (board == nullptr) return;
  Options options;
  options.search.lattice_width = kWidestExactLattice;
  const auto any = [&] { return find_legal(space, *board, true, options, deadline); };
  example.value =
      space.likelihood.run(*board, example, space.inference, std::cref(any), options, deadline);
}

// Calls run(workspace, job, deadline) for each job. `plain` says that chains are quick.
template <class Answer, class Run>
void run_batch(std::span<Job<Answer>> jobs, bool plain, const BatchOptions& batch, const Run& run) {
  const std::size_t most = std::min<std::size_t>(batch.threads, jobs.size());
  std::size_t work = 0;
  for (std::size_t k = 0; most > 1 && k < jobs.size() && work < most * kWorkPerThread; ++k) {
    bool quick = plain;
    jobs[k].problem.for_each_clue(
        [&](const PlacedClue& placed) { quick = quick && placed.clue->fits_chain(); });
    const PriorsView& view = jobs[k].view;
    work += view.squares * view.labels * view.labels * (quick ? 1 : 1000);
  }
  // Threads that took neighbouring jobs would fight over the lines of cache between them.
  const std::size_t bite =
      std::clamp<std::size_t>(jobs.size() / (64 * std::max<std::size_t>(most, 1)), 1, 16);
  std::atomic<std::size_t> next{0};
  const auto take_jobs = [&](Deadline& deadline) {
    const Lease space(deadline);
    // Jobs are taken in order, so all before a failed one are done: the first error is the same
    // at any number of threads.
    for (std::size_t begin = next.fetch_add(bite); begin < jobs.size();
         begin = next.fetch_add(bite)) {
      for (Job<Answer>& job : jobs.subspan(begin, std::min(bite, jobs.size() - begin))) {
        try {
          if (!job.error) run(*space, job, deadline);
        } catch (const Error&) {
          job.error = std::current_exception();
        }
        if (!job.error || !batch.stop_at_error) continue;
        next = jobs.size();
        return;
      }
    }
  };
  run_on_threads(static_cast<int>(std::min(most, work / kWorkPerThread)), batch.poll, take_jobs,
                 batch.meanwhile);
}

}  // namespace

Labeling label(const Problem& problem, const Options& options, const Poll& poll) {
  Deadline deadline(poll);
  const Lease space(deadline);
  return label_with(*space, problem, options, deadline);
}

void label_batch(std::span<Job<Labeling>> jobs, const Options& options, const BatchOptions& batch) {
  run_batch(jobs, !options.play_as_paper, batch,
            [&](Workspace& space, Job<Labeling>& job, Deadline& deadline) {
              job.problem.priors.assign(job.view);
              job.answer = label_with(space, job.problem, options, deadline);
            });
}

std::vector<Labeling> top_k(const Problem& problem, std::size_t k, const Options& options,
                            const Poll& poll) {
  if (problem.priors.squares() == 0) return {Labeling{}};
  Deadline deadline(poll);
  const Lease space(deadline);
  deadline.start(options.time_limit);
  Board& board = space->builder.build(problem, deadline);
  Stats stats;
  double open = find_best(*space, board, options, deadline, stats);
  if (k > 1) open = space->search.widen(board, k, open);
  const Ranking& ranking = space->search.ranking();
  std::vector<Labeling> results;
  results.reserve(ranking.size());
  for (std::size_t rank = 0; rank < ranking.size(); ++rank) {
    const std::span<const int> labels = ranking.labels(rank);
    const double value = ranking.score(rank);
    results.push_back({{labels.begin(), labels.end()}, value, std::max(open, value), stats, {}});
  }
  return results;
}

void marginals_batch(std::span<Job<Marginals>> jobs, const Options& options,
                     const BatchOptions& batch) {
  run_batch(jobs, true, batch, [&](Workspace& space, Job<Marginals>& job, Deadline& deadline) {
    find_marginals(space, job, options, deadline);
  });
}

void weigh_batch(std::span<Job<Weighing>> jobs, const SpanSets& sets, const Options& options,
                 const BatchOptions& batch) {
  run_batch(jobs, true, batch, [&](Workspace& space, Job<Weighing>& job, Deadline& deadline) {
    weigh(space, job, sets, options, deadline);
  });
}

template <class T>
void likelihood_batch(std::span<Job<Example<T>>> jobs, const BatchOptions& batch) {
  run_batch(jobs, true, batch, find_likelihood<T>);
}
template void likelihood_batch(std::span<Job<Example<float>>>, const BatchOptions&);
template void likelihood_batch(std::span<Job<Example<double>>>, const BatchOptions&);

double score(const Problem& problem, const LabelSequence& labels, const Poll& poll) {
  if (labels.empty()) return 0;
  Deadline deadline(poll);
  const Lease space(deadline);
  return space->builder.build(problem, deadline).score(labels);
}

std::vector<int> certainty_order(const Problem& problem, const LabelSequence& labels,
                                 const Poll& poll) {
  if (labels.empty()) return {};
  Deadline deadline(poll);
  const Lease space(deadline);
  return certainty_order(space->builder.build(problem, deadline), labels, deadline);
}

}  // namespace gugo
