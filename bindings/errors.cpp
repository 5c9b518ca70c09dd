#include "support/errors.hpp"

#include "bind.hpp"

namespace py = pybind11;

namespace gugo::bindings {
namespace {

void raise(const char* name, const Error& error) {
  py::set_error(py::module_::import("gugo_engine.errors").attr(name), error.what());
}

}  // namespace

void bind_errors() {
  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const InputError& error) {
      raise("InputError", error);
    } catch (const InfeasibleError& error) {
      raise("InfeasibleError", error);
    } catch (const BudgetError& error) {
      raise("BudgetError", error);
    }
  });
}

}  // namespace gugo::bindings
