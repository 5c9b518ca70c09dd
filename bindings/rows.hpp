// Boards that lie end to end in one array of logits, as a tagger's do.
#pragma once

#include "calls.hpp"

namespace gugo::bindings {

// A job for each board: board k has the rows from starts[k] up to starts[k + 1]. `scores` is
// replaced by the array that the views read.
template <class Answer>
std::vector<Job<Answer>> jobs_of_rows(py::object& scores, const std::vector<std::size_t>& starts,
                                      const py::tuple& shared,
                                      const std::optional<py::list>& each) {
  const PriorsView whole = view_of(scores, true);
  if (starts.empty() || starts[0] != 0 || starts.back() != whole.squares ||
      !std::ranges::is_sorted(starts)) {
    throw InputError("the boards' starts must rise from 0 to the number of rows");
  }
  std::vector<Job<Answer>> jobs = jobs_of<Answer>(starts.size() - 1, shared, each);
  for (std::size_t k = 0; k < jobs.size(); ++k) {
    PriorsView& view = jobs[k].view = whole;
    view.data = static_cast<const char*>(whole.data) +
                static_cast<std::ptrdiff_t>(starts[k]) * whole.row_step;
    view.squares = starts[k + 1] - starts[k];
  }
  return jobs;
}

}  // namespace gugo::bindings
