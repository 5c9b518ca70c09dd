#include "engine.hpp"

#include "board/explain.hpp"
#include "calls.hpp"

namespace gugo::bindings {
namespace {

// A labeling, with what is needed to work out its order later.
struct Result {
  Labeling labeling;
  std::shared_ptr<const Problem> problem;
};

// A shorter sequence's array of labels costs more to ask for from Python than to fill.
constexpr std::size_t kEagerSquares = 1024;

std::shared_ptr<const Problem> problem_of(py::object priors, const py::tuple& clues, bool logits) {
  return std::make_shared<Problem>(
      Problem{Priors(view_of(priors, logits)), nullptr, clue_list(clues)});
}

py::array_t<std::int64_t> to_array(const std::vector<int>& values) {
  py::array_t<std::int64_t> array(static_cast<py::ssize_t>(values.size()));
  std::ranges::copy(values, array.mutable_data());
  return array;
}

// A sequence's Python objects, which are made before its labeling is known.
struct Blank {
  py::object result, labels = py::none();
  Result* held = nullptr;
  std::shared_ptr<Problem> problem = std::make_shared<Problem>();
  std::int64_t* cells = nullptr;

  explicit Blank(std::size_t squares) {
    auto made = std::make_unique<Result>();
    held = made.get();
    result = py::cast(std::move(made));
    if (squares > kEagerSquares) return;
    py::array_t<std::int64_t> array(static_cast<py::ssize_t>(squares));
    cells = array.mutable_data();
    labels = std::move(array);
  }

  void fill(Job<Labeling>& job) {
    if (cells != nullptr) std::ranges::copy(job.answer.labels, cells);
    *problem = std::move(job.problem);
    *held = {std::move(job.answer), std::move(problem)};
  }
};

// Gives `wrap(result, names[k], labels or None)` for each sequence, and the errors by index. With
// `stop_at_error`, all after the first error mean nothing.
py::tuple label_all(const Options& options, const py::list& priors, const py::tuple& shared,
                    const std::optional<py::list>& each, bool logits, int threads,
                    bool stop_at_error, const py::function& wrap, const py::list& names) {
  std::vector<py::object> arrays;
  std::vector<Job<Labeling>> jobs = jobs_of<Labeling>(priors, shared, each, logits, arrays);

  // Python's share of the work needs the GIL, so this thread does it while the others search.
  std::vector<Blank> blanks;
  blanks.reserve(jobs.size());
  py::list results;
  interruptible([&](const Poll& poll) {
    std::optional<py::gil_scoped_release> free;
    const auto meanwhile = [&] {
      for (std::size_t k = 0; k < jobs.size(); ++k) {
        const Blank& blank = blanks.emplace_back(jobs[k].view.squares);
        results.append(wrap(blank.result, names[k], blank.labels));
      }
      free.emplace();
    };
    label_batch(jobs, options, {threads, stop_at_error, poll, meanwhile});
  });
  for (std::size_t k = 0; k < jobs.size(); ++k) blanks[k].fill(jobs[k]);
  return py::make_tuple(results, errors_of(jobs));
}

// Python has checked each value, and gives an enumeration's as its index.
Options options_of(bool play_as_paper, const py::dict& given) {
  const auto read = [&]<class T>(const char* name, T& field) {
    using Given = std::conditional_t<std::is_enum_v<T>, int, T>;
    if (given.contains(name)) field = static_cast<T>(given[name].cast<Given>());
  };
  Options options;
  options.play_as_paper = play_as_paper;
  read("time_limit", options.time_limit);
  read("seed", options.seed);
  read("tree_bytes", options.tree_bytes);
  SearchOptions& search = options.search;
  PaperOptions& paper = options.paper;
  read("simulations", play_as_paper ? paper.simulations : search.simulations);
  read("exploration", play_as_paper ? paper.exploration : search.exploration);
  read("settle", search.settle);
  read("exact_solvers", search.exact_solvers);
  read("exact_entries", search.exact_entries);
  read("block_entries", search.block_entries);
  read("lattice_width", search.lattice_width);
  read("tau", paper.tau);
  read("order", paper.order);
  read("single_candidate", paper.single_candidate);
  read("neighbors_only", paper.neighbors_only);
  read("neighborhood", paper.neighborhood);
  read("max_depth", paper.max_depth);
  read("memoize", paper.memoize);
  read("reuse_tree", paper.reuse_tree);
  return options;
}

void bind_result(py::module_& module) {
  py::class_<Result>(module, "Result")
      .def("labels", [](const Result& self) { return to_array(self.labeling.labels); })
      .def("outcome",
           [](const Result& self) {
             return py::make_tuple(self.labeling.score, self.labeling.bound,
                                   self.labeling.optimal());
           })
      .def("stats",
           [](const Result& self) {
             const Stats& stats = self.labeling.stats;
             py::list route;
             for (std::size_t k = 0; k < kSolverNames.size(); ++k) {
               if ((stats.route >> k & 1U) != 0) route.append(kSolverNames[k]);
             }
             return py::make_tuple(stats.simulations, stats.nodes, stats.evaluations,
                                   stats.cache_hits, stats.reused_nodes, py::tuple(route));
           })
      .def("order", [](const Result& self) {
        if (!self.labeling.played.empty()) return to_array(self.labeling.played);
        return to_array(released([&](const Poll& poll) {
          return certainty_order(*self.problem, self.labeling.labels, poll);
        }));
      });
}

}  // namespace

void bind_engine(py::module_& module) {
  py::class_<Options>(module, "Options").def(py::init(&options_of));
  bind_result(module);
  module.def("label_batch", &label_all);
  module.def("label", [](const Options& options, const py::object& priors, const py::tuple& clues,
                         bool logits) {
    const auto problem = problem_of(priors, clues, logits);
    return Result{released([&](const Poll& poll) { return label(*problem, options, poll); }),
                  problem};
  });
  module.def("top_k", [](const Options& options, const py::object& priors, const py::tuple& clues,
                         bool logits, std::size_t k) {
    const auto problem = problem_of(priors, clues, logits);
    py::list results;
    for (Labeling& labeling :
         released([&](const Poll& poll) { return top_k(*problem, k, options, poll); })) {
      results.append(Result{std::move(labeling), problem});
    }
    return results;
  });
  module.def("score", [](const py::object& priors, const py::tuple& clues, const Indices& labels,
                         bool logits) {
    const auto problem = problem_of(priors, clues, logits);
    return released([&](const Poll& poll) {
      return score(*problem, checked_labels(problem->priors, labels), poll);
    });
  });
  module.def("explain", [](const py::object& priors, const py::tuple& clues, const Indices& labels,
                           bool logits) {
    const auto problem = problem_of(priors, clues, logits);
    py::list terms;
    for (const Triggered& term : explain(*problem, checked_labels(problem->priors, labels))) {
      terms.append(py::make_tuple(term.clue, py::tuple(py::cast(term.squares)), term.weight));
    }
    return terms;
  });
}

}  // namespace gugo::bindings
