#include "bind.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace gugo::bindings;
  bind_errors();
  bind_clues(module);
  bind_spans(module);
  bind_engine(module);
  bind_rows(module);
  bind_cutting(module);
  bind_learning(module.def_submodule("learning"));
  bind_links(module.def_submodule("links"));
  bind_inference(module.def_submodule("inference"));
  bind_guided(module.def_submodule("guided"));
}
