#include "bind.hpp"

namespace gugo::bindings {

void bind_guided(pybind11::module_ /*module*/) {}

}  // namespace gugo::bindings
