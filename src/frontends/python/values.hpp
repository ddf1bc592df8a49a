// Python's scalars, shapes, dtypes and devices, to and from those of the arrays.
#pragma once

#include "frontends/python/interpreter.hpp"

namespace quiesce::python {

void bind_dtypes(nb::module_& module);

nb::handle from_dtype(arrays::dtype type) noexcept;
/// It also takes a name, a NumPy dtype, and bool, int, float and complex.
arrays::dtype to_dtype(nb::handle type);
/// None is the CPU.
const device& to_device(nb::handle name);

/// Nothing unless it is a bool, an int, a float or a complex.
std::optional<arrays::number> to_number(nb::handle value);
nb::object from_number(const arrays::number& value);

/// An integer, or a sequence of them.
arrays::dims to_dims(nb::handle numbers);
nb::object from_dims(const arrays::dims& numbers);

inline py_array* as_array(nb::handle object) noexcept {
  static PyTypeObject* const type = reinterpret_cast<PyTypeObject*>(nb::type<py_array>().ptr());
  return Py_IS_TYPE(object.ptr(), type) && nb::inst_ready(object) ? nb::inst_ptr<py_array>(object)
                                                                  : nullptr;
}
/// Throws `type_error` for anything else.
const py_array& to_array(nb::handle object);

/// Calls one of the methods of `Array` that are written in Python.
template <class... Objects>
nb::object call_method(PyObject* self, const char* name, Objects... objects) {
  const char* const format = sizeof...(objects) == 1 ? "(O)" : "(OO)";
  nb::object result =
      nb::steal(never_unwound([&] { return PyObject_CallMethod(self, name, format, objects...); }));
  if (!result.is_valid()) throw nb::python_error();
  return result;
}

inline std::string type_name_of(nb::handle object) { return Py_TYPE(object.ptr())->tp_name; }

} // namespace quiesce::python
