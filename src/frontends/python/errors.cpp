#include "frontends/python/errors.hpp"

#include "frontends/array/types/errors.hpp"

#include <quiesce/checkpoint.hpp>
#include <quiesce/linalg.hpp>

namespace quiesce::python {
namespace {

/// They are never released.
struct {
  PyObject* error;
  PyObject* deadlock;
  PyObject* device;
  PyObject* checkpoint;
} exception_types;

void set_error(PyObject* type, const std::exception& cause) noexcept {
  const std::string text = cause.what();
  const nb::object message =
      nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
  if (message.is_valid()) PyErr_SetObject(type, message.ptr());
}

void set_linalg_error(const std::exception& cause) noexcept {
  const nb::object state = nb::steal(PyImport_ImportModule("quiesce._linalg_error"));
  if (!state.is_valid()) return;
  const nb::object type = nb::steal(PyObject_GetAttrString(state.ptr(), "LinAlgError"));
  if (type.is_valid()) set_error(type.ptr(), cause);
}

/// Rethrows what it does not know.
void translate(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const python_failure& failure) {
    const nb::object raised = nb::steal(PyObject_CallNoArgs(failure.recall.get()));
    if (raised.is_valid()) PyErr_SetObject(raised.type().ptr(), raised.ptr());
  } catch (const arrays::type_error& cause) {
    set_error(PyExc_TypeError, cause);
  } catch (const out_of_memory& cause) {
    set_error(PyExc_MemoryError, cause);
  } catch (const deadlock_error& cause) {
    set_error(exception_types.deadlock, cause);
  } catch (const device_error& cause) {
    set_error(exception_types.device, cause);
  } catch (const checkpoint_error& cause) {
    set_error(exception_types.checkpoint, cause);
  } catch (const linalg::not_positive_definite& cause) {
    set_linalg_error(cause);
  } catch (const linalg::singular_matrix& cause) {
    set_linalg_error(cause);
  } catch (const error& cause) {
    set_error(exception_types.error, cause);
  }
}

/// Rethrows `being_raised`, so that nanobind translates it as it would for any function.
constinit PyObject* rethrower = nullptr;
thread_local std::exception_ptr being_raised;

} // namespace

void bind_errors(nb::module_& module) {
  const auto add = [&module](const char* name, PyObject* base, const char* doc) {
    PyObject* const type = PyErr_NewExceptionWithDoc(name, doc, base, nullptr);
    if (!type) throw nb::python_error();
    module.attr(std::strrchr(name, '.') + 1) = nb::handle(type);
    return type;
  };
  auto& types = exception_types;
  types.error = add("quiesce.Error", PyExc_RuntimeError, "The runtime refused or called off work.");
  types.deadlock = add("quiesce.DeadlockError", types.error,
                       "A wait is part of a proven cycle. The message names each link.");
  types.device =
      add("quiesce.DeviceError", types.error, "A GPU, its driver or its compiler failed.");
  types.checkpoint =
      add("quiesce.CheckpointError", types.error, "A checkpoint cannot be written, or is damaged.");
  nb::register_exception_translator(translate);
  module.def("_rethrow", [] { std::rethrow_exception(std::exchange(being_raised, nullptr)); });
  rethrower = nb::object(module.attr("_rethrow")).ptr(); // The module keeps it.
}

void raise_current() noexcept {
  being_raised = std::current_exception();
  PyObject_CallNoArgs(rethrower);
}

} // namespace quiesce::python
