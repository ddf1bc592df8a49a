// Python's scalars, shapes, dtypes and devices, to and from those of the arrays.
#pragma once

#include "frontends/python/array_object.hpp"

namespace quiesce::python {

void bind_dtypes(nb::module_& module);

nb::handle from_dtype(arrays::dtype type) noexcept;
/// Nothing unless it is one of our `DType` objects.
std::optional<arrays::dtype> as_own_dtype(nb::handle type) noexcept;
/// It also takes what `numpy.dtype` takes for one of our types.
arrays::dtype to_dtype(nb::handle type);
/// None is the default device.
const device& to_device(nb::handle name);

/// Nothing unless it is a bool, an int, a float or a complex.
std::optional<arrays::number> to_number(nb::handle value);
nb::object from_number(const arrays::number& value);

/// An integer, or a sequence of them.
arrays::dims to_dims(nb::handle numbers);
nb::object from_dims(const arrays::dims& numbers);

/// Calls one of the methods of `Array` that are written in Python.
template <class... Objects>
nb::object call_method(PyObject* self, const char* name, Objects... objects) {
  constexpr const char* format = std::array{"()", "(O)", "(OO)"}[sizeof...(objects)];
  nb::object result =
      nb::steal(never_unwound([&] { return PyObject_CallMethod(self, name, format, objects...); }));
  if (!result.is_valid()) throw nb::python_error();
  return result;
}

} // namespace quiesce::python
