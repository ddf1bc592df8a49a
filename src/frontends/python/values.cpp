#include "frontends/python/values.hpp"

#include "frontends/array/devices.hpp"
#include "frontends/array/types/errors.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <cmath>

namespace quiesce::python {
namespace {

using arrays::dtype;
using arrays::kind;
using arrays::number;

struct py_dtype {
  dtype type;
};

/// The module keeps them.
constinit std::array<PyObject*, arrays::dtype_count> dtype_objects{};

number integer_from(PyObject* value) {
  int overflow = 0;
  const long long narrow = PyLong_AsLongLongAndOverflow(value, &overflow);
  if (overflow == 0) return number::of(narrow);
  number wide{overflow > 0 ? kind::unsigned_integer : kind::signed_integer, false,
              PyLong_AsUnsignedLongLong(value)};
  wide.is_huge = PyErr_Occurred() != nullptr;
  PyErr_Clear();
  wide.real = PyLong_AsDouble(value);
  if (PyErr_Occurred()) wide.real = std::copysign(HUGE_VAL, overflow);
  PyErr_Clear();
  return wide;
}

std::int64_t extent_from(PyObject* value) {
  const Py_ssize_t extent =
      never_unwound([value] { return PyNumber_AsSsize_t(value, PyExc_ValueError); });
  if (extent == -1 && PyErr_Occurred()) throw nb::python_error();
  return extent;
}

/// Ours, NumPy's, a Python type or a name.
std::optional<dtype> dtype_named(nb::handle type) {
  if (const std::optional<dtype> ours = as_own_dtype(type)) return ours;
  const nb::object name =
      nb::getattr(type, PyType_Check(type.ptr()) ? "__name__" : "name", /*otherwise*/ type);
  // An array in the other byte order would have other bytes than ours.
  if (!name.is(type) && nb::getattr(type, "isnative", Py_True).is(Py_False)) return {};
  std::string text = nb::isinstance<nb::str>(name) ? nb::cast<std::string>(name) : "";
  text += text == "int" || text == "float" ? "64" : text == "complex" ? "128" : "";
  for (std::size_t i = 0; i < arrays::dtype_count; ++i) {
    if (arrays::all_dtypes[i].name == (text == "bool_" ? "bool" : text)) return dtype(i);
  }
  return {};
}

/// The same, or one of NumPy's further spellings, such as "f8" or `numpy.longlong`.
std::optional<dtype> dtype_spelt(nb::handle type) {
  if (const std::optional<dtype> found = dtype_named(type)) return found;
  if (!PyUnicode_Check(type.ptr()) && !PyType_Check(type.ptr())) return {};
  const nb::object theirs = nb::steal(never_unwound([type]() -> PyObject* {
    const nb::object numpy = nb::steal(PyImport_ImportModule("numpy"));
    return numpy.is_valid() ? PyObject_CallMethod(numpy.ptr(), "dtype", "O", type.ptr()) : nullptr;
  }));
  if (theirs.is_valid()) return dtype_named(theirs);
  if (PyErr_ExceptionMatches(PyExc_Exception) == 0) throw nb::python_error();
  PyErr_Clear();
  return {};
}

/// That of the equal dtype of NumPy 2, which need not have been imported. It hashes the kind, the
/// byte order, the flags, the size and the alignment.
Py_hash_t numpys_hash(dtype type) {
  const nb::bytes letter(&"buifc"[static_cast<int>(kind_of(type))], 1);
  const nb::bytes order(size_of(type) == 1 ? "|" : "<");
  return nb::hash(nb::make_tuple(letter, order, 0, size_of(type), size_of(real_type(type))));
}

} // namespace

void bind_dtypes(nb::module_& module) {
  const auto name = [](const py_dtype& self) { return name_of(self.type); };
  // Assigning this attribute to the class would rename the class.
  const getter class_name = [](PyObject* self, void*) { return PyObject_Str(self); };
  static std::array attributes{PyGetSetDef{"__name__", class_name, nullptr, nullptr, nullptr},
                               PyGetSetDef{}};
  static const std::array slots{PyType_Slot{Py_tp_getset, attributes.data()}, PyType_Slot{}};
  nb::class_<py_dtype>(module, "DType", nb::is_final(), nb::type_slots(slots.data()),
                       "The type of an array's elements.")
      .def_prop_ro("name", name)
      .def_prop_ro("itemsize", [](const py_dtype& self) { return size_of(self.type); })
      .def_prop_ro("kind",
                   [](const py_dtype& self) {
                     return std::string(1, "buifc"[static_cast<int>(kind_of(self.type))]);
                   })
      .def(
          "__eq__",
          [](const py_dtype& self, nb::handle other) { return dtype_spelt(other) == self.type; },
          nb::arg().none())
      .def("__hash__", [](const py_dtype& self) { return numpys_hash(self.type); })
      .def("__str__", name)
      .def("__reduce__", name)
      .def("__repr__",
           [](const py_dtype& self) { return "quiesce.array." + std::string(name_of(self.type)); });
  for (std::size_t i = 0; i < arrays::dtype_count; ++i) {
    const nb::object made = nb::cast(py_dtype{static_cast<dtype>(i)});
    module.attr(std::string(arrays::all_dtypes[i].name).c_str()) = made;
    dtype_objects[i] = made.ptr();
  }
}

nb::handle from_dtype(dtype type) noexcept { return dtype_objects[index_of(type)]; }

std::optional<dtype> as_own_dtype(nb::handle type) noexcept {
  const auto* const ours = std::ranges::find(dtype_objects, type.ptr());
  if (ours == dtype_objects.end()) return {};
  return static_cast<dtype>(ours - dtype_objects.begin());
}

dtype to_dtype(nb::handle type) {
  if (const std::optional<dtype> found = dtype_spelt(type)) return *found;
  throw arrays::type_error(std::string(nb::repr(type).c_str()) +
                           " is not one of the dtypes of quiesce.array");
}

const device& to_device(nb::handle name) {
  if (name.is_none()) return arrays::default_device();
  if (!nb::isinstance<nb::str>(name)) {
    throw arrays::value_error("a device is a string such as 'cpu' or 'cuda:0', not " +
                              std::string(nb::repr(name).c_str()));
  }
  return arrays::find_device(nb::cast<std::string_view>(name));
}

std::optional<number> to_number(nb::handle value) {
  PyObject* const raw = value.ptr();
  if (PyBool_Check(raw))
    return number{kind::boolean, false, raw == Py_True, raw == Py_True ? 1. : 0.};
  if (PyLong_Check(raw)) return integer_from(raw);
  if (PyFloat_Check(raw)) return number::of_real(PyFloat_AS_DOUBLE(raw));
  if (!PyComplex_Check(raw)) return {};
  return number{kind::complex, false, 0, PyComplex_RealAsDouble(raw), PyComplex_ImagAsDouble(raw)};
}

nb::object from_number(const number& value) {
  switch (value.kind) {
  case kind::boolean: return nb::bool_(value.bits != 0);
  case kind::unsigned_integer: return nb::int_(value.bits);
  case kind::signed_integer: return nb::int_(static_cast<std::int64_t>(value.bits));
  case kind::real: return nb::float_(value.real);
  case kind::complex: break;
  }
  return nb::steal(PyComplex_FromDoubles(value.real, value.imag));
}

arrays::dims to_dims(nb::handle numbers) {
  const bool is_one = is_array(numbers) ? bare_value(numbers) || to_array(numbers).rank() == 0
                                        : PySequence_Check(numbers.ptr()) == 0;
  if (is_one) return {extent_from(numbers.ptr())};
  const nb::object all = nb::steal(PySequence_Tuple(numbers.ptr()));
  if (!all.is_valid()) throw nb::python_error();
  arrays::dims result;
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(all.ptr()); ++i)
    result.push_back(extent_from(PyTuple_GET_ITEM(all.ptr(), i)));
  return result;
}

nb::object from_dims(const arrays::dims& numbers) {
  nb::object all = nb::steal(PyTuple_New(std::ssize(numbers)));
  if (!all.is_valid()) throw nb::python_error();
  for (std::size_t i = 0; i < numbers.size(); ++i)
    PyTuple_SET_ITEM(all.ptr(), static_cast<Py_ssize_t>(i), nb::int_(numbers[i]).release().ptr());
  return all;
}

} // namespace quiesce::python
