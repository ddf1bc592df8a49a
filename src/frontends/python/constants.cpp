// The functions that make an array of one value. A loop over small arrays spends a tenth of its
// time in calling these if they are written in Python, so they take their arguments themselves.
#include "frontends/array/elementwise.hpp"
#include "frontends/array/types/errors.hpp"
#include "frontends/python/bindings.hpp"
#include "frontends/python/errors.hpp"
#include "frontends/python/values.hpp"

#include <fmt/core.h>

namespace quiesce::python {
namespace {

using arrays::number;

/// It submits nothing, so it can do without the calling line.
py_array make_constant(nb::handle shape, const number& value, nb::handle type, nb::handle place) {
  arrays::dims extents = to_dims(shape);
  const arrays::dtype chosen = type.is_none() ? default_type(value) : to_dtype(type);
  return full(std::move(extents), value, chosen, to_device(place));
}

py_array make_full(nb::handle shape, nb::handle value, nb::handle type, nb::handle place) {
  const std::optional<number> fill = to_number(value);
  if (!fill) throw arrays::type_error("an array cannot be filled with " + type_name_of(value));
  return make_constant(shape, *fill, type, place);
}

/// Takes `(shape, *, dtype=None, device=None)`.
template <int Value>
PyObject* filled_with(PyObject*, PyObject* const* given, Py_ssize_t positional,
                      PyObject* keywords) {
  return as_slot([&] {
    nb::handle shape = positional == 1 ? given[0] : nullptr;
    nb::handle type = Py_None;
    nb::handle place = Py_None;
    for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); ++i) {
      const std::string_view name = nb::borrow<nb::str>(PyTuple_GET_ITEM(keywords, i)).c_str();
      if (name != "dtype" && name != "device" && (name != "shape" || positional > 0))
        throw arrays::type_error(fmt::format("unexpected keyword argument '{}'", name));
      (name == "dtype" ? type : name == "device" ? place : shape) = given[positional + i];
    }
    if (!shape) throw arrays::type_error("give one shape, and dtype and device by keyword");
    return nb::cast(make_constant(shape, number::of_real(Value), type, place));
  });
}

template <int Value> PyMethodDef definition(const char* name, const char* help) noexcept {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(filled_with<Value>)),
          METH_FASTCALL | METH_KEYWORDS, help};
}

} // namespace

void bind_constants(nb::module_& module) {
  static std::array functions{
      definition<0>("zeros", "zeros(shape, *, dtype=None, device=None)\n--\n\n"
                             "An array of zeros, by default float64."),
      definition<1>("ones", "ones(shape, *, dtype=None, device=None)\n--\n\n"
                            "An array of ones, by default float64."),
      definition<0>("empty", "empty(shape, *, dtype=None, device=None)\n--\n\n"
                             "An array whose elements are yet to be set, by default float64."),
      PyMethodDef{}};
  if (PyModule_AddFunctions(module.ptr(), functions.data()) != 0) throw nb::python_error();
  for (const char* const name : {"zeros", "ones", "empty"})
    module.attr(name).attr("__module__") = "quiesce.array";
  const auto any = nb::arg().none();
  module.def("full", make_full, any, any, any, any);
}

} // namespace quiesce::python
