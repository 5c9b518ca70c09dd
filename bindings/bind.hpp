// One bind_* function a file. Bindings convert, validate and release the GIL; they hold no logic.
#pragma once

#include <pybind11/pybind11.h>

namespace gugo::bindings {

void bind_errors();
void bind_learning(pybind11::module_ module);
void bind_guided(pybind11::module_ module);

}  // namespace gugo::bindings
