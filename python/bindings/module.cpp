// quiesce._core, on which the package's Python code stands.
#include "errors.hpp"
#include "parts.hpp"
#include "values.hpp"

NB_MODULE(_core, module) { // NOLINT(performance-unnecessary-value-param)
  using namespace quiesce::python;
  // A task that the exit abandons keeps what it holds.
  nb::set_leak_warnings(false);
  install_wait_hook();
  module.attr("version") = QUIESCE_VERSION;
  bind_errors(module);
  bind_dtypes(module);
  bind_array(module);
  bind_constants(module);
  bind_primitives(module);
  bind_exchange(module);
  bind_tasks(module);
}
