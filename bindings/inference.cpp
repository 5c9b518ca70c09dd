#include "rows.hpp"

namespace gugo::bindings {
namespace {

// Gives (probabilities, log Z or None) for each sequence, and the errors by index.
py::tuple all_marginals(const Options& options, const py::list& priors, const py::tuple& shared,
                        const std::optional<py::list>& each, bool logits, int threads,
                        bool stop_at_error) {
  std::vector<py::object> arrays, tables;
  std::vector<Job<Marginals>> jobs = jobs_of<Marginals>(priors, shared, each, logits, arrays);
  for (Job<Marginals>& job : jobs) {
    // The job will refuse priors past the limit, so they get no memory here.
    const bool fits = job.view.squares * job.view.labels <= kMaxCells;
    py::array_t<double> table({fits ? job.view.squares : 0, job.view.labels});
    job.answer.probabilities = table.mutable_data();
    tables.push_back(std::move(table));
  }
  released([&](const Poll& poll) {
    marginals_batch(jobs, options, {threads, stop_at_error, poll, {}});
  });
  py::list results;
  for (std::size_t k = 0; k < jobs.size(); ++k) {
    results.append(py::make_tuple(tables[k], jobs[k].answer.log_partition));
  }
  return py::make_tuple(results, errors_of(jobs));
}

// The distinct `rows` from `begin` to `end`, those two among them, counted from `begin`.
std::vector<int> cuts_between(const std::vector<std::size_t>& rows, std::size_t begin,
                              std::size_t end) {
  std::vector<int> cuts{0};
  for (auto row = std::ranges::upper_bound(rows, begin); row != rows.end() && *row < end; ++row) {
    if (*row != row[-1]) cuts.push_back(static_cast<int>(*row - begin));
  }
  cuts.push_back(static_cast<int>(end - begin));
  return cuts;
}

py::tuple described(const Weighing::Sequence& sequence, std::span<const double> fragments) {
  py::list own(fragments.size());
  for (std::size_t k = 0; k < fragments.size(); ++k) own[k] = fragments[k];
  py::list rivals(sequence.rivals.size());
  for (std::size_t k = 0; k < sequence.rivals.size(); ++k) {
    rivals[k] = py::make_tuple(sequence.rivals[k].labels, sequence.rivals[k].probability);
  }
  return py::make_tuple(sequence.probability, own, sequence.spans, sequence.exact, rivals);
}

// For boards that lie end to end, and `labels` for all their rows. Gives a tuple for each sequence,
// or None where its board failed or is `skipped`; all marginals, `with_table`; and the errors by
// board. `sequences` and `breaks` rise from 0 to the last row, and each has all of those before it.
py::tuple weigh_rows(const Options& options, py::object scores,
                     const std::vector<std::size_t>& starts, const py::tuple& shared,
                     const std::optional<py::list>& each, int threads, const SpanSets& sets,
                     const Packed<std::int64_t>& labels, const std::vector<std::size_t>& sequences,
                     const std::vector<std::size_t>& breaks,
                     const std::vector<std::size_t>& skipped, std::size_t rivals, bool with_table) {
  std::vector<Job<Weighing>> jobs = jobs_of_rows<Weighing>(scores, starts, shared, each);
  const auto refines = [](const std::vector<std::size_t>& fine, std::vector<std::size_t> coarse) {
    coarse.erase(std::unique(coarse.begin(), coarse.end()), coarse.end());
    return std::ranges::is_sorted(fine) && std::ranges::includes(fine, coarse) &&
           fine.back() == coarse.back();
  };
  const std::size_t rows = starts.back();
  if (std::cmp_not_equal(labels.size(), rows) || !refines(sequences, starts) ||
      !refines(breaks, sequences)) {
    throw InputError("the labels, the sequences and their parts must cover the boards' rows");
  }
  const std::size_t width = jobs.empty() ? 0 : jobs[0].view.labels;
  py::array_t<double> table({with_table ? rows : 0, width});
  std::vector<double> fragments(rows);
  for (std::size_t k = 0; k < jobs.size(); ++k) {
    Weighing& weighing = jobs[k].answer;
    weighing.labels.assign(labels.data() + starts[k], labels.data() + starts[k + 1]);
    weighing.starts = cuts_between(sequences, starts[k], starts[k + 1]);
    weighing.breaks = cuts_between(breaks, starts[k], starts[k + 1]);
    weighing.rivals = rivals;
    weighing.fragments = fragments.data() + starts[k];
    weighing.table = with_table ? table.mutable_data() + starts[k] * width : nullptr;
  }
  for (const std::size_t k : skipped) jobs.at(k).view.squares = 0;
  released([&](const Poll& poll) { weigh_batch(jobs, sets, options, {threads, false, poll, {}}); });

  py::list found(sequences.size() - 1);
  for (std::size_t k = 0, board = 0, next = 0; k + 1 < sequences.size(); ++k) {
    const auto own = std::span(fragments).subspan(sequences[k], sequences[k + 1] - sequences[k]);
    if (own.empty()) {
      found[k] = described({.probability = 1, .spans = {}, .rivals = {}}, own);
      continue;
    }
    for (; starts[board + 1] <= sequences[k]; ++board) next = 0;
    const Job<Weighing>& job = jobs[board];
    const bool failed = job.error || job.answer.sequences.empty();
    found[k] = failed ? py::object(py::none()) : described(job.answer.sequences[next++], own);
  }
  return py::make_tuple(found, table, errors_of(jobs));
}

// Gives the values, the gradients for `scores` and for the tables (empty unless `gradient`), and
// the errors by index. `scores` is (sequences, rows, labels), with any strides.
template <class T>
py::tuple all_likelihoods(const py::array_t<T, 0>& scores, const std::optional<Packed<bool>>& mask,
                          const std::optional<Packed<std::int64_t>>& gold,
                          const std::optional<Packed<bool>>& allowed, const py::tuple& shared,
                          const std::optional<py::list>& each, int threads, bool gradient) {
  const std::size_t count = scores.shape(0);
  const std::size_t rows = scores.shape(1);
  const std::size_t labels = scores.shape(2);
  const auto has = [](const auto& array, std::size_t size) {
    return array && std::cmp_equal(array->size(), size);
  };
  if ((mask && !has(mask, count * rows)) || labels > kMaxLabels ||
      !(gold ? has(gold, count * rows) : has(allowed, count * rows * labels))) {
    throw InputError(text("the shapes disagree, or there are more than ", kMaxLabels, " labels"));
  }
  std::vector<Job<Example<T>>> jobs = jobs_of<Example<T>>(count, shared, each);
  py::array_t<T> by_score({gradient ? count : 0, rows, labels});
  py::array_t<T> by_table({gradient ? count : 0, labels + 2, labels});
  const auto* data = static_cast<const char*>(static_cast<const py::array&>(scores).data());
  for (std::size_t k = 0; k < count; ++k) {
    const bool* kept = mask ? mask->data() + k * rows : nullptr;
    jobs[k].view = {data + static_cast<py::ssize_t>(k) * scores.strides(0),
                    rows,
                    labels,
                    scores.strides(1),
                    scores.strides(2),
                    sizeof(T) == sizeof(float),
                    true,
                    kept};
    jobs[k].answer = {static_cast<int>(rows),
                      kept,
                      gold ? gold->data() + k * rows : nullptr,
                      allowed && !gold ? allowed->data() + k * rows * labels : nullptr,
                      gradient ? by_score.mutable_data() + k * rows * labels : nullptr,
                      gradient ? by_table.mutable_data() + k * (labels + 2) * labels : nullptr};
  }
  released([&](const Poll& poll) { likelihood_batch<T>(jobs, {threads, true, poll, {}}); });
  py::array_t<double> values(static_cast<py::ssize_t>(count));
  std::ranges::transform(jobs, values.mutable_data(),
                         [](const auto& job) { return job.answer.value; });
  return py::make_tuple(values, by_score, by_table, errors_of(jobs));
}

}  // namespace

void bind_inference(py::module_ module) {
  py::class_<SpanSets>(module, "SpanSets")
      .def(py::init([](const Packed<std::int64_t>& types, const Packed<bool>& joins) {
        return SpanSets(items_of(types), items_of(joins));
      }));
  module.def("marginals", &all_marginals);
  module.def("weigh_rows", &weigh_rows);
  module.def("likelihood", &all_likelihoods<float>);
  module.def("likelihood", &all_likelihoods<double>);
}

}  // namespace gugo::bindings
