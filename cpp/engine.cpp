#include "engine.hpp"

#include "inference/marginals.hpp"
#include "search/default/default_search.hpp"
#include "search/gugo/paper_search.hpp"
#include "support/threads.hpp"

namespace gugo {
namespace {

// A batch with less work than this, in table entries, is done before a thread could start.
constexpr std::size_t kWorkPerThread = 500'000;
// After this much work a thread's buffers may be large, and are given back.
constexpr std::size_t kWorkToRelease = 50'000'000;

// Buffers that only grow, so that a warm search allocates nothing.
struct Workspace {
  BoardBuilder builder, clue_builder;
  DefaultSearch search;
  Witness witness;
  PaperSearch paper;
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
  result.played =
      space.paper.run(clues, problem.priors, space.witness, options, deadline, result.stats);
  result.labels = space.witness.labels();
  result.score = board.score(result.labels);
  result.bound = kInfinity;
  return result;
}

void run_job(Workspace& space, Job& job, const Options& options, Deadline& deadline) {
  if (job.error) return;
  try {
    job.problem.priors = Priors(job.view);
    job.labeling = label_with(space, job.problem, options, deadline);
  } catch (const Error&) {
    job.error = std::current_exception();
  }
}

std::size_t estimate_work(const Job& job, const Options& options) {
  bool plain = !options.play_as_paper;
  job.problem.for_each_clue(
      [&](const PlacedClue& placed) { plain = plain && placed.clue->fits_chain(); });
  return job.view.squares * job.view.labels * job.view.labels * (plain ? 1 : 1000);
}

}  // namespace

Labeling label(const Problem& problem, const Options& options, const Poll& poll) {
  Deadline deadline(poll);
  const Lease space(deadline);
  return label_with(*space, problem, options, deadline);
}

void label_batch(std::span<Job> jobs, const Options& options, int threads, bool stop_at_error,
                 const Poll& poll, const std::function<void()>& meanwhile) {
  const std::size_t most = std::min<std::size_t>(threads, jobs.size());
  std::size_t work = 0;
  for (std::size_t k = 0; most > 1 && k < jobs.size() && work < most * kWorkPerThread; ++k) {
    work += estimate_work(jobs[k], options);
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
      for (Job& job : jobs.subspan(begin, std::min(bite, jobs.size() - begin))) {
        run_job(*space, job, options, deadline);
        if (!job.error || !stop_at_error) continue;
        next = jobs.size();
        return;
      }
    }
  };
  run_on_threads(static_cast<int>(std::min(most, work / kWorkPerThread)), poll, take_jobs,
                 meanwhile);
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

bool marginals(const Problem& problem, const Options& options, double* out, const Poll& poll) {
  if (problem.priors.squares() == 0) return true;
  Deadline deadline(poll);
  const Lease space(deadline);
  deadline.start(options.time_limit);
  Board& board = space->builder.build(problem, deadline);
  Stats stats;
  {
    const Deadline::Share share(deadline, 2);
    find_best(*space, board, options, deadline, stats);
  }
  const std::span<const int> legal = space->search.ranking().labels(0);
  return marginals(board, {legal.begin(), legal.end()}, options, deadline, out);
}

double score(const Problem& problem, const Labels& labels, const Poll& poll) {
  if (labels.empty()) return 0;
  Deadline deadline(poll);
  const Lease space(deadline);
  return space->builder.build(problem, deadline).score(labels);
}

std::vector<int> certainty_order(const Problem& problem, const Labels& labels, const Poll& poll) {
  if (labels.empty()) return {};
  Deadline deadline(poll);
  const Lease space(deadline);
  return certainty_order(space->builder.build(problem, deadline), labels, deadline);
}

}  // namespace gugo
