// What the calls into the engine share: their arguments, the GIL, and Ctrl-C.
#pragma once

#include "bind.hpp"
#include "engine.hpp"
#include "support/errors.hpp"

namespace gugo::bindings {

// Runs `call(poll)`. Ctrl-C, or any signal handler that raises, ends it.
template <class Call>
auto interruptible(const Call& call) {
  const Poll poll = [] {
    const py::gil_scoped_acquire held;
    return PyErr_CheckSignals() != 0;
  };
  try {
    return call(poll);
  } catch (const Interrupted&) {
    throw py::error_already_set();
  }
}

// The same, without the GIL.
template <class Call>
auto released(const Call& call) {
  return interruptible([&](const Poll& poll) {
    const py::gil_scoped_release free;
    return call(poll);
  });
}

// Anything but a plain array of floats or doubles goes through Python. `priors` is replaced by the
// array that the view reads.
inline PriorsView view_of(py::object& priors, bool logits) {
  const auto is_ready = [&] {
    // A subclass, such as a masked array, has another name.
    if (std::string_view(Py_TYPE(priors.ptr())->tp_name) != "numpy.ndarray" ||
        !py::isinstance<py::array>(priors)) {
      return false;
    }
    const auto array = py::reinterpret_borrow<py::array>(priors);
    const py::dtype type = array.dtype();
    return array.ndim() == 2 && type.byteorder() == '=' &&
           (type.char_() == 'f' || type.char_() == 'd');
  };
  if (!is_ready()) priors = py::module_::import("gugo_engine.arrays").attr("as_priors")(priors);
  const auto array = py::reinterpret_borrow<py::array>(priors);
  return {array.data(),
          static_cast<std::size_t>(array.shape(0)),
          static_cast<std::size_t>(array.shape(1)),
          array.strides(0),
          array.strides(1),
          array.dtype().char_() == 'f',
          logits};
}

inline ClueList clue_list(const py::handle& clues) {
  ClueList list;
  for (const py::handle clue : clues.cast<py::tuple>()) {
    list.push_back(clue.cast<const PlacedClue&>());
  }
  return list;
}

// Jobs with their clues, and nothing else yet.
template <class Answer>
std::vector<Job<Answer>> jobs_of(std::size_t count, const py::tuple& shared,
                                 const std::optional<py::list>& each) {
  const auto clues = std::make_shared<const ClueList>(clue_list(shared));
  std::vector<Job<Answer>> jobs(count);
  for (std::size_t k = 0; k < count; ++k) {
    jobs[k].problem.shared = clues;
    if (each) jobs[k].problem.own = clue_list((*each)[k]);
  }
  return jobs;
}

// The same with a view of each one's priors, or its error. `arrays` keeps what the views read.
template <class Answer>
std::vector<Job<Answer>> jobs_of(const py::list& priors, const py::tuple& shared,
                                 const std::optional<py::list>& each, bool logits,
                                 std::vector<py::object>& arrays) {
  std::vector<Job<Answer>> jobs = jobs_of<Answer>(priors.size(), shared, each);
  arrays.resize(jobs.size());
  for (std::size_t k = 0; k < jobs.size(); ++k) {
    try {
      jobs[k].view = view_of(arrays[k] = priors[k], logits);
    } catch (const py::error_already_set& error) {
      if (!error.matches(py::module_::import("gugo_engine.errors").attr("InputError"))) throw;
      jobs[k].error =
          std::make_exception_ptr(InputError(py::str(error.value()).cast<std::string>()));
    }
  }
  return jobs;
}

// By index.
template <class Answer>
py::dict errors_of(const std::vector<Job<Answer>>& jobs) {
  py::dict errors;
  for (std::size_t k = 0; k < jobs.size(); ++k) {
    if (jobs[k].error) errors[py::int_(k)] = to_python(jobs[k].error);
  }
  return errors;
}

}  // namespace gugo::bindings
