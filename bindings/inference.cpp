#include "calls.hpp"

namespace gugo::bindings {
namespace {

// (types, joins, each sequence's spans, each sequence's breaks)
using SpanArguments = std::tuple<Packed<std::int64_t>, Packed<bool>,
                                 std::vector<Packed<std::int64_t>>, std::vector<Indices>>;

// Gives (probabilities, log Z or None, the spans' probabilities or None) for each sequence, and the
// errors by index.
py::tuple all_marginals(const Options& options, const py::list& priors, const py::tuple& shared,
                        const std::optional<py::list>& each, bool logits, int threads,
                        bool stop_at_error, const std::optional<SpanArguments>& asked) {
  std::vector<py::object> arrays;
  std::vector<Job<Marginals>> jobs = jobs_of<Marginals>(priors, shared, each, logits, arrays);
  std::optional<SpanSets> sets;
  if (asked) sets.emplace(items_of(std::get<0>(*asked)), items_of(std::get<1>(*asked)));
  std::vector<std::pair<py::object, py::object>> outputs;
  for (std::size_t k = 0; k < jobs.size(); ++k) {
    const PriorsView& view = jobs[k].view;
    Marginals& answer = jobs[k].answer;
    // The job will refuse priors past the limit, so they get no memory here.
    const bool fits = view.squares * view.labels <= kMaxCells;
    py::array_t<double> table({fits ? view.squares : 0, view.labels});
    answer.probabilities = table.mutable_data();
    outputs.emplace_back(std::move(table), py::none());
    if (!asked) continue;
    const std::span<const std::int64_t> spans = items_of(std::get<2>(*asked).at(k));
    answer.queries = {{spans.begin(), spans.end()}, std::get<3>(*asked).at(k)};
    py::array_t<double> chances(static_cast<py::ssize_t>(spans.size() / 3));
    answer.spans = chances.mutable_data();
    outputs.back().second = std::move(chances);
  }
  released([&](const Poll& poll) {
    marginals_batch(jobs, sets ? &*sets : nullptr, options, {threads, stop_at_error, poll, {}});
  });
  py::list results;
  for (std::size_t k = 0; k < jobs.size(); ++k) {
    results.append(
        py::make_tuple(outputs[k].first, jobs[k].answer.log_partition, outputs[k].second));
  }
  return py::make_tuple(results, errors_of(jobs));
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
  module.def("marginals", &all_marginals);
  module.def("likelihood", &all_likelihoods<float>);
  module.def("likelihood", &all_likelihoods<double>);
}

}  // namespace gugo::bindings
