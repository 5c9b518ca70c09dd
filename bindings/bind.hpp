// One bind_* function a file. Bindings convert, validate and release the GIL; they hold no logic.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <span>

namespace gugo::bindings {

namespace py = pybind11;

// An array in C order, converted if it must be.
template <class T>
using Packed = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::span<const T> items_of(const Packed<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

// The Python twin of a gugo::Error. Rethrows any other exception.
py::object to_python(const std::exception_ptr& thrown);

void bind_errors();
void bind_clues(py::module_& module);
void bind_spans(py::module_& module);
void bind_engine(py::module_& module);
void bind_rows(py::module_& module);
void bind_cutting(py::module_& module);
void bind_learning(py::module_ module);
void bind_links(py::module_ module);
void bind_inference(py::module_ module);
void bind_guided(py::module_ module);

}  // namespace gugo::bindings
