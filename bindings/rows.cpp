#include "rows.hpp"

namespace gugo::bindings {
namespace {

// Gives all the labels end to end, and the errors by board. A board that failed has label 0.
py::tuple label_rows(const Options& options, py::object scores,
                     const std::vector<std::size_t>& starts, const py::tuple& shared,
                     const std::optional<py::list>& each, int threads) {
  std::vector<Job<Labeling>> jobs = jobs_of_rows<Labeling>(scores, starts, shared, each);
  py::array_t<std::int64_t> labels(static_cast<py::ssize_t>(starts.back()));
  std::int64_t* const cells = labels.mutable_data();
  released([&](const Poll& poll) {
    label_batch(jobs, options, {threads, false, poll, {}});
    std::fill_n(cells, starts.back(), 0);
    for (std::size_t k = 0; k < jobs.size(); ++k) {
      std::ranges::copy(jobs[k].answer.labels, cells + starts[k]);
    }
  });
  return py::make_tuple(labels, errors_of(jobs));
}

}  // namespace

void bind_rows(py::module_& module) { module.def("label_rows", &label_rows); }

}  // namespace gugo::bindings
