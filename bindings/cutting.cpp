#include "bind.hpp"

namespace gugo::bindings {
namespace {

bool is_alphanumeric(Py_UCS4 c) {
  return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
}

// The start and stop of each word, as `finditer` of one of text/words.py's patterns gives them. In
// all of those, a run of ASCII letters and digits before a space is a word, and so is any one
// visible ASCII character there. `match(text, at)` is asked about the rest: it gives the stop of
// the word at that place, or `at` if none starts there.
py::list word_offsets(const py::str& text, const py::function& match) {
  const Py_ssize_t size = PyUnicode_GET_LENGTH(text.ptr());
  const int kind = PyUnicode_KIND(text.ptr());
  const void* const data = PyUnicode_DATA(text.ptr());
  const auto at = [&](Py_ssize_t k) -> Py_UCS4 {
    return k < size ? PyUnicode_READ(kind, data, k) : ' ';
  };
  py::list offsets;
  for (Py_ssize_t start = 0, run = 0; start < size;) {
    if (at(start) == ' ') {
      ++start;
      continue;
    }
    for (run = std::max(run, start); is_alphanumeric(at(run));) ++run;
    Py_ssize_t stop = run == start && at(start) > ' ' && at(start) <= '~' ? start + 1 : run;
    if (stop == start || at(stop) != ' ') stop = match(text, start).cast<Py_ssize_t>();
    if (stop > start) offsets.append(py::make_tuple(start, stop));
    start = std::max(stop, start + 1);
  }
  return offsets;
}

}  // namespace

void bind_cutting(py::module_& module) { module.def("word_offsets", &word_offsets); }

}  // namespace gugo::bindings
