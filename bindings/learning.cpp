#include "bind.hpp"

namespace gugo::bindings {

void bind_learning(pybind11::module_ /*module*/) {}

}  // namespace gugo::bindings
