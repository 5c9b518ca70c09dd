#include "support/errors.hpp"

#include "bind.hpp"

namespace gugo::bindings {

py::object to_python(const std::exception_ptr& thrown) {
  const auto twin = [](const char* name, const Error& error) {
    return py::module_::import("gugo_engine.errors").attr(name)(error.what());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    return twin("InputError", error);
  } catch (const InfeasibleError& error) {
    return twin("InfeasibleError", error);
  } catch (const BudgetError& error) {
    return twin("BudgetError", error);
  }
}

void bind_errors() {
  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    if (!thrown) return;
    const py::object error = to_python(thrown);
    py::set_error(py::type::handle_of(error), error);
  });
}

}  // namespace gugo::bindings
