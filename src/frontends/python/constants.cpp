// The functions that make an array of one value. A loop over small arrays spends a tenth of its
// time in calling these if they are written in Python, so they take their arguments themselves.
#include "frontends/array/elementwise.hpp"
#include "frontends/array/types/errors.hpp"
#include "frontends/python/bindings.hpp"
#include "frontends/python/errors.hpp"
#include "frontends/python/values.hpp"

#include <fmt/format.h>

namespace quiesce::python {
namespace {

using arrays::number;

py_array make_full(nb::handle shape, nb::handle value, nb::handle type, nb::handle place) {
  const std::optional<number> fill = to_number(value);
  if (!fill) throw arrays::type_error("an array cannot be filled with " + type_name_of(value));
  arrays::dims extents = to_dims(shape);
  const arrays::dtype chosen = type.is_none() ? default_type(*fill) : to_dtype(type);
  return full(std::move(extents), *fill, chosen, to_device(place));
}

bool is_column_major(nb::handle order) {
  if (order.is_none() || order.equal(nb::str("C")) || order.equal(nb::str("c"))) return false;
  if (order.equal(nb::str("F")) || order.equal(nb::str("f"))) return true;
  throw arrays::value_error(
      fmt::format("order must be 'C' or 'F', not {}", nb::repr(order).c_str()));
}

/// Takes `(shape, dtype=None, order=None, *, device=None, like=None)`.
template <int Value>
PyObject* filled_with(PyObject*, PyObject* const* given, Py_ssize_t positional,
                      PyObject* keywords) {
  return as_slot([&] {
    constexpr std::array<std::string_view, 5> names{"shape", "dtype", "order", "device", "like"};
    std::array<nb::handle, names.size()> found{nullptr, Py_None, Py_None, Py_None, Py_None};
    if (positional > 3) throw arrays::type_error("give the shape as one argument");
    std::copy_n(given, positional, found.begin());
    for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); ++i) {
      const std::string_view name = nb::borrow<nb::str>(PyTuple_GET_ITEM(keywords, i)).c_str();
      const auto* const place = std::find(names.begin() + positional, names.end(), name);
      if (place == names.end())
        throw arrays::type_error(fmt::format("unexpected keyword argument '{}'", name));
      found[std::size_t(place - names.begin())] = given[positional + i];
    }
    const auto [shape, type, order, place, like] = found;
    if (!shape) throw arrays::type_error("give a shape");
    arrays::dims extents = to_dims(shape);
    const bool reverses = is_column_major(order);
    if (reverses) std::ranges::reverse(extents);
    arrays::array made =
        full(std::move(extents), number::of_real(Value),
             type.is_none() ? arrays::dtype::float64 : to_dtype(type),
             place.is_none() && is_array(like) ? place_of(like) : to_device(place));
    if (reverses) {
      std::ranges::reverse(made.shape);
      std::ranges::reverse(made.strides);
    }
    return to_python(std::move(made));
  });
}

template <int Value> PyMethodDef definition(const char* name, const char* help) noexcept {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(filled_with<Value>)),
          METH_FASTCALL | METH_KEYWORDS, help};
}

} // namespace

void bind_constants(nb::module_& module) {
  static std::array functions{
      definition<0>("zeros",
                    "zeros(shape, dtype=None, order='C', *, device=None, like=None)\n--\n\n"
                    "An array of zeros, by default float64."),
      definition<1>("ones", "ones(shape, dtype=None, order='C', *, device=None, like=None)\n--\n\n"
                            "An array of ones, by default float64."),
      definition<0>("empty",
                    "empty(shape, dtype=None, order='C', *, device=None, like=None)\n--\n\n"
                    "An array whose elements are yet to be set, by default float64."),
      PyMethodDef{}};
  if (PyModule_AddFunctions(module.ptr(), functions.data()) != 0) throw nb::python_error();
  for (const char* const name : {"zeros", "ones", "empty"})
    module.attr(name).attr("__module__") = "quiesce.array";
  const auto any = nb::arg().none();
  module.def("full", make_full, any, any, any, any);
}

} // namespace quiesce::python
