// The operations from which the package's Python code builds the standard's functions.
#include "frontends/array/blas_product.hpp"
#include "frontends/array/fusion.hpp"
#include "frontends/array/lookup.hpp"
#include "frontends/array/reduction.hpp"
#include "frontends/array/rows.hpp"
#include "frontends/array/selection.hpp"
#include "frontends/array/transfer.hpp"
#include "frontends/array/types/errors.hpp"
#include "frontends/array/types/kernel.hpp"
#include "frontends/python/bindings.hpp"
#include "frontends/python/direct_calls.hpp"
#include "frontends/python/importing.hpp"
#include "frontends/python/scalars.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>

namespace quiesce::python {
namespace {

using namespace arrays;
using any = nb::handle;

/// The package passes the same few objects again and again, so the latest are remembered.
op operation_named(any name) {
  static std::array<std::pair<PyObject*, op>, 127> recent{};
  auto& [known, code] = recent[reinterpret_cast<std::uintptr_t>(name.ptr()) % recent.size()];
  if (known == name.ptr()) return code;
  code = find_operation(nb::cast<std::string_view>(name));
  Py_XDECREF(std::exchange(known, Py_NewRef(name.ptr())));
  return code;
}

template <class... Objects> nb::object apply_named(any name, Objects... given) {
  const op code = operation_named(name);
  const std::array objects{given.ptr()...};
  if constexpr (sizeof...(given) <= 2) {
    if (nb::object result = apply_directly(code, objects.front(), objects.back())) return result;
  }
  const operand_list operands(objects, "_operand");
  if (const any unsupported = operands.unsupported()) {
    throw type_error(std::string(info_of(code).name) + " takes arrays and numbers, not " +
                     type_name_of(unsupported) + "; asarray makes an array");
  }
  // NumPy's `where` alone never gives a scalar.
  return to_python(
      as_scalar(enter([&] { return apply(code, operands.inputs()); }), code != op::where));
}

/// With a dimension of one element for each of `axes`, which a fold has dropped.
array with_kept_dimensions(const array& folded, dims shape, std::uint64_t axes) {
  for (std::size_t d = 0; d < shape.size(); ++d) {
    if ((axes >> d & 1U) != 0) shape[d] = 1;
  }
  return folded.with(row_major(std::move(shape), folded.type));
}

std::uint64_t axis_bits(any axes) {
  std::uint64_t bits = 0;
  for (const std::int64_t axis : to_dims(axes)) bits |= std::uint64_t{1} << axis;
  return bits;
}

void bind_creation(nb::module_& module) {
  define(
      module, "positions", +[](any shape, any steps, any place) -> py_array {
        const dims extents = to_dims(shape);
        const dims gaps = to_dims(steps);
        return enter([&] { return positions(extents, gaps, to_device(place)); });
      });
  define(
      module, "allocate", +[](any shape, any type, any place) -> py_array {
        const layout packed = row_major(to_dims(shape), to_dtype(type));
        const device& state = to_device(place);
        return enter([&] { return allocate(packed, state); });
      });
  define(
      module, "from_nested", +[](any object, any type) -> std::optional<py_array> {
        const auto chosen = type.is_none() ? std::nullopt : std::optional(to_dtype(type));
        return enter([&] { return from_nested(object, chosen); });
      });
  define(
      module, "from_numpy", +[](any object) -> std::optional<py_array> {
        if (PyObject_CheckBuffer(object.ptr()) == 0) return {};
        return enter([&] { return from_numpy(object); });
      });
  define(
      module, "convert", +[](any x, any type) -> py_array {
        const dtype chosen = to_dtype(type);
        return as_scalar(enter([&] { return convert(to_array(x), chosen); }),
                         to_array(x).is_scalar);
      });
  define(
      module, "row_major_copy", +[](any object) -> py_array {
        const array& x = to_array(object);
        return enter([&] { return evaluate(copy_of(x, row_major(x.shape, x.type))); });
      });
  define(
      module, "copy_to", +[](any x, any place) -> py_array {
        const device& state = to_device(place);
        return as_scalar(enter([&] { return copy_to(to_array(x), state); }), to_array(x).is_scalar);
      });
}

void bind_passes(nb::module_& module) {
  define(module, "unary", apply_named<any>);
  define(module, "binary", apply_named<any, any>);
  define(module, "ternary", apply_named<any, any, any>);
  define(
      module, "reduce",
      +[](std::string_view name, any x, any axes, any type, bool keepdims) -> py_array {
        const std::uint64_t bits = axis_bits(axes);
        const dtype as = to_dtype(type);
        array folded = enter([&] { return reduce(find_operation(name), to_array(x), bits, as); });
        return as_scalar(keepdims ? with_kept_dimensions(folded, to_array(x).shape, bits)
                                  : std::move(folded));
      });
  define(
      module, "sum_of_products", +[](any a, any b, any axes) -> py_array {
        const std::uint64_t bits = axis_bits(axes);
        return as_scalar(enter([&] { return sum_of_products(to_array(a), to_array(b), bits); }));
      });
  define(
      module, "accumulate", +[](std::string_view name, any x, any type) -> py_array {
        const dtype as = to_dtype(type);
        return enter([&] { return accumulate(find_operation(name), to_array(x), as); });
      });
  define(
      module, "sorting_order",
      +[](any keys) -> py_array { return enter([&] { return sorting_order(to_array(keys)); }); });
  define(
      module, "sort_short_rows", +[](any x, bool gives_order) -> std::optional<py_array> {
        return enter([&] { return sort_short_rows(to_array(x), gives_order); });
      });
  define(
      module, "interpolate", +[](any x, any knots, any heights) -> py_array {
        return enter([&] { return interpolate(to_array(x), to_array(knots), to_array(heights)); });
      });
  define(
      module, "gather", +[](any x, any offsets) -> py_array {
        return enter([&] { return gather(to_array(x), to_array(offsets)); });
      });
  define(
      module, "take_rows", +[](any x, any offsets) -> py_array {
        return enter([&] { return take_rows(to_array(x), to_array(offsets)); });
      });
  define(
      module, "scatter", +[](any x, any offsets, any values) {
        enter([&] { scatter(to_array(x), to_array(offsets), to_array(values)); });
      });
  define(
      module, "scatter_fold", +[](any name, any x, any offsets, any values) {
        const op fold = operation_named(name);
        enter([&] { scatter(to_array(x), to_array(offsets), to_array(values), fold); });
      });
  define(
      module, "place_of_extreme", +[](any name, any x) {
        const op code = operation_named(name);
        return as_scalar(enter([&] { return place_of_extreme(code, to_array(x)); }));
      });
  define(
      module, "compress", +[](any mask, const nb::tuple& given) {
        std::vector<const array*> sources;
        for (const any each : given) sources.push_back(each.is_none() ? nullptr : &to_array(each));
        nb::list results;
        for (array& each : enter([&] { return compress(to_array(mask), sources); }))
          results.append(to_python(std::move(each)));
        return results;
      });
  define(
      module, "small_product", +[](any a, any b) {
        nb::object product = multiply_if_small(a, b);
        return product ? std::move(product) : nb::none();
      });
  define(
      module, "assign_where", +[](any x, any mask, any value) {
        enter([&] { assign_where(to_array(x), to_array(mask), to_array(value)); });
      });
  module.attr("nowhere") = nowhere;
  define(
      module, "search_sorted", +[](any sorted, any values, bool after_equal) -> py_array {
        return as_scalar(
            enter([&] { return search_sorted(to_array(sorted), to_array(values), after_equal); }));
      });
}

} // namespace

void bind_primitives(nb::module_& module) {
  bind_creation(module);
  bind_passes(module);
  define(
      module, "blas_product", +[](any a, any b) -> std::optional<py_array> {
        return enter(
            [&]() -> std::optional<py_array> { return blas_product(to_array(a), to_array(b)); });
      });

  define(
      module, "is_idle", +[](any object) {
        storage& store = *to_array(object).store;
        store.check_process();
        return store.idle_address(false) != nullptr;
      });
  define(module, "as_dtype", +[](any type) { return from_dtype(to_dtype(type)); });
  define(module, "device_ordinal", +[](any name) { return to_device(name).ordinal; });
  define(module, "as_device", +[](any name) { return std::string_view(to_device(name).name); });
  define(
      module, "promote", +[](any type, any other) {
        const std::optional<number> value = to_number(other);
        if (value && !is_weakly_typed(other))
          return from_dtype(promote(to_dtype(type), default_type(*value)));
        return from_dtype(value ? promote(to_dtype(type), *value)
                                : promote(to_dtype(type), to_dtype(other)));
      });
  module.def("devices", [] {
    nb::list names;
    for (const device& each : globals().rt.devices()) {
      if (each.kind != device_kind::opencl) names.append(std::string_view(each.name));
    }
    return names;
  });
}

} // namespace quiesce::python
