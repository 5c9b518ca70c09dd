// Every search on random boards against enumeration, so that the sanitizers see every path.
#include "engine.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <numeric>

#include "board/explain.hpp"
#include "clues/count.hpp"
#include "clues/relations.hpp"
#include "clues/span_scores.hpp"
#include "support/errors.hpp"
#include "support/random.hpp"

namespace gugo {
namespace {

class RandomBoard {
 public:
  RandomBoard(std::uint64_t seed, std::size_t squares, std::size_t labels)
      : random_(seed), squares_(squares), labels_(labels), scores_(weights(squares * labels)) {
    for (int left = 1 + static_cast<int>(random_.below(5)); left > 0; --left)
      clues_.push_back(clue());
    // The first boards test the sampler when it is forced, which moves a span's state poorly.
    if (seed >= 16 && seed % 3 == 0) clues_.push_back(span_scores());
  }

  PriorsView view() const {
    const auto row = static_cast<std::ptrdiff_t>(labels_ * sizeof(double));
    return {scores_.data(), squares_, labels_, row, sizeof(double), false, true};
  }
  Problem problem() const { return {Priors(view()), nullptr, clues_}; }

 private:
  std::vector<double> weights(std::size_t count) {
    std::vector<double> values(count);
    for (double& value : values) value = random_.below(15) == 0 ? kBan : 3 * random_.uniform();
    return values;
  }

  Indices set() { return {random_.below(labels_), random_.below(labels_)}; }

  PlacedClue automaton(const std::vector<double>& table) {
    constexpr std::size_t kStates = 3;
    Indices next(kStates * labels_);
    for (std::int64_t& state : next) state = random_.below(kStates);
    const std::vector<std::size_t> shape{kStates, labels_};
    const ArrayView final{table.data(), {kStates}};
    AutomatonTables tables{next, shape, {}, final, {}, {}};
    if (random_.below(2) == 0) tables = {next, shape, ArrayView{table.data(), shape}, {}, {}, {}};
    return make_stateful(std::make_unique<Automaton>(tables));
  }

  // Over plain labels, each of which is a type.
  PlacedClue span_scores() {
    Indices spans;
    for (std::size_t start = 0; start < squares_; ++start) {
      spans.push_back(start);
      spans.push_back(start + 1 + random_.below(squares_ - start));
      spans.push_back(random_.below(labels_));
    }
    std::vector<SpanRole> roles(labels_, {0, true, true});
    for (int type = 0; SpanRole& role : roles) role.type = type++;
    const std::vector<double> scores = weights(squares_);
    return make_stateful(std::make_unique<SpanScores>(SpanRows{spans, scores}, roles, false));
  }

  // Over plain labels, with the last outside. With 70 types a state takes two words.
  PlacedClue relations() {
    const std::size_t count = random_.below(2) == 0 ? labels_ : 70;
    Indices types(labels_, -1);
    std::iota(types.begin(), types.end() - 1, count - labels_);
    std::vector<double> joins(labels_ * labels_, 0.0);
    for (std::size_t label = 0; label < labels_; ++label) joins[label * (labels_ + 1)] = 1;
    std::vector<double> costs = weights((count + 1) * (count + 1));
    for (double& cost : costs) cost = -std::abs(cost);
    std::vector<double> without(costs.size(), -0.25);
    return make_stateful(std::make_unique<SpanRelations>(
        types, ArrayView{joins.data(), {labels_, labels_}}, ArrayView{costs.data(), {count, count}},
        ArrayView{costs.data(), {count + 1, count + 1}},
        ArrayView{without.data(), {count + 1, count}}));
  }

  PlacedClue clue() {
    const std::vector<double> table = weights(labels_ * labels_ * labels_);
    const ArrayView pair{table.data(), {labels_, labels_}};
    switch (random_.below(9)) {
      case 0:
        return make_transition(pair, {}, {});
      case 1:
        return make_transition({table.data(), {labels_, labels_, labels_}}, Indices{0, 1, 3}, {});
      case 2:
        return make_pattern({set(), set(), set()}, table[0] - 2, {}, {});
      case 3:
        return make_pin({random_.below(squares_)}, {set()});
      case 4: {
        const std::int64_t least = random_.below(3);
        const Quota quota{least, least + random_.below(2), random_.below(2) == 0 ? kBan : -1};
        return make_stateful(std::make_unique<Count>(set(), quota, random_.below(2) == 0));
      }
      case 5:
      case 6:
        return automaton(table);
      case 7:
        return relations().within(random_.below(2), squares_);
      default: {
        Indices pairs;
        for (std::size_t k = 0; k < 2 * squares_; ++k) {
          pairs.push_back(random_.below(squares_));
          pairs.push_back((pairs.back() + 1 + random_.below(squares_ - 1)) % squares_);
        }
        return make_link(pairs, pair, {});
      }
    }
  }

  Random random_;
  std::size_t squares_, labels_;
  std::vector<double> scores_;
  ClueList clues_;
};

// The score of every legal labeling, best first.
std::vector<double> enumerate(const Problem& problem) {
  std::vector<double> scores;
  LabelSequence labels(problem.priors.squares(), 0);
  for (std::size_t at = 0; at < labels.size();) {
    double sum = 0;
    for (const Triggered& term : explain(problem, labels)) sum += term.weight;
    if (sum != kBan) scores.push_back(sum);
    for (at = 0; at < labels.size() && ++labels[at] == problem.priors.labels(); ++at)
      labels[at] = 0;
  }
  std::ranges::sort(scores, std::greater<>());
  return scores;
}

template <class Check>
void for_small_boards(int count, const Check& check) {
  for (int seed = 0; seed < count; ++seed) {
    CAPTURE(seed);
    const Problem problem =
        RandomBoard(seed, seed % 2 == 0 ? 5 : 3, seed % 2 == 0 ? 3 : 6).problem();
    const std::vector<double> scores = enumerate(problem);
    if (scores.empty()) {
      CHECK_THROWS_AS(label(problem, {}), InfeasibleError);
    } else {
      check(problem, scores);
    }
  }
}

}  // namespace

TEST_CASE("the default search proves the best labelings, with its short cuts on and off") {
  for_small_boards(300, [](const Problem& problem, const std::vector<double>& scores) {
    for (int switches = 0; switches < 4; ++switches) {
      const Options options{.search = {.settle = switches < 2, .exact_solvers = switches % 2 == 0}};
      CHECK(label(problem, options).score == doctest::Approx(scores[0]));
      const std::vector<Labeling> best = top_k(problem, 6, options);
      REQUIRE(best.size() == std::min<std::size_t>(6, scores.size()));
      for (std::size_t rank = 0; rank < best.size(); ++rank) {
        CHECK(best[rank].score == doctest::Approx(scores[rank]));
        CHECK(best[rank].optimal());
      }
    }
  });
}

TEST_CASE("the paper's search ends on a legal labeling and reports its score") {
  for_small_boards(100, [](const Problem& problem, const std::vector<double>& scores) {
    for (const bool fast : {true, false}) {
      const Options options{.play_as_paper = true,
                            .paper = {.simulations = 25,
                                      .single_candidate = fast,
                                      .neighbors_only = fast,
                                      .memoize = fast}};
      const Labeling result = label(problem, options);
      CHECK(result.score >= scores.back() - 1e-9);
      CHECK(result.score == doctest::Approx(score(problem, result.labels)));
      CHECK(certainty_order(problem, result.labels).size() == result.played.size());
    }
  });
}

TEST_CASE("estimated and bounded marginals are near the exact ones") {
  for_small_boards(16, [](const Problem& problem, const std::vector<double>& /*scores*/) {
    const std::size_t squares = problem.priors.squares();
    const std::size_t labels = problem.priors.labels();
    std::vector<double> priors(squares * labels), exact(priors.size()), estimate(priors.size());
    for (std::size_t k = 0; k < priors.size(); ++k)
      priors[k] = problem.priors.at(k / labels, k % labels);
    const auto marginals = [&](const Options& options, double* out) {
      Job<Marginals> job;
      job.view = {
          priors.data(), squares, labels, std::ssize(priors) / problem.priors.squares() * 8, 8,
          false,         true};
      job.problem = {{}, problem.shared, problem.own};
      job.answer.probabilities = out;
      marginals_batch({&job, 1}, options, {});
      return job.answer.log_partition.has_value();
    };
    CHECK(marginals({}, exact.data()));
    for (const bool exact_solvers : {true, false}) {
      const Options options{
          .search = {.exact_solvers = exact_solvers, .exact_entries = 0, .block_entries = 40}};
      marginals(options, estimate.data());
      for (std::size_t k = 0; k < exact.size(); ++k) CHECK(std::abs(exact[k] - estimate[k]) < 0.05);
    }

    // The same board as two sequences, with each label a span of its own.
    Indices types(labels);
    std::iota(types.begin(), types.end(), 0);
    const auto joins = std::make_unique<bool[]>(labels * labels);
    Job<Weighing> job;
    job.view = {
        priors.data(), squares, labels, std::ssize(priors) / problem.priors.squares() * 8, 8,
        false,         true};
    job.problem = {{}, problem.shared, problem.own};
    Weighing& weighing = job.answer;
    weighing.labels = label(problem, {}).labels;
    weighing.starts = weighing.breaks = {0, 2, problem.priors.squares()};
    weighing.rivals = 3;
    weighing.fragments = estimate.data();
    weigh_batch({&job, 1}, SpanSets(types, {joins.get(), labels * labels}), {}, {});
    REQUIRE(!job.error);
    for (std::size_t k = 0; k < squares; ++k) {
      CHECK(std::abs(estimate[k] - exact[k * labels + weighing.labels[k]]) <= kExactWithin);
    }
  });
}

TEST_CASE("a batch gives the same answers on any number of threads") {
  std::vector<RandomBoard> boards;
  boards.reserve(24);
  for (int seed = 0; seed < 24; ++seed) boards.emplace_back(seed, 40, 5);
  const auto run = [&](int threads) {
    std::vector<Job<Labeling>> jobs(boards.size());
    for (std::size_t k = 0; k < jobs.size(); ++k) {
      jobs[k].view = boards[k].view();
      jobs[k].problem = boards[k].problem();
    }
    label_batch(jobs, {.search = {.simulations = 80}}, {threads, false, {}, {}});
    std::vector<LabelSequence> answers;
    answers.reserve(jobs.size());
    for (const auto& job : jobs) answers.push_back(job.answer.labels);
    return answers;
  };
  CHECK(run(1) == run(4));
}

TEST_CASE("a poll that says stop ends every thread") {
  const std::vector<double> scores(400, 0.0);
  std::vector<Job<Labeling>> jobs(4);
  for (auto& job : jobs) job.view = {scores.data(), 100, 4, 32, 8, false, true};
  const Options endless{.play_as_paper = true, .paper = {.simulations = INT32_MAX}};
  CHECK_THROWS_AS(label_batch(jobs, endless, {3, false, [] { return true; }, {}}), Interrupted);
}

}  // namespace gugo
