// One bind_* function a file. Bindings convert, validate and release the GIL; they hold no logic.
#pragma once

#include <pybind11/pybind11.h>

namespace gugo::bindings {

// The Python twin of a gugo::Error. Rethrows any other exception.
pybind11::object to_python(const std::exception_ptr& thrown);

void bind_errors();
void bind_clues(pybind11::module_& module);
void bind_engine(pybind11::module_& module);
void bind_learning(pybind11::module_ module);
void bind_inference(pybind11::module_ module);
void bind_guided(pybind11::module_ module);

}  // namespace gugo::bindings
