#include "frontends/python/subscripts.hpp"

#include "frontends/array/types/errors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace quiesce::python {
namespace {

bool is_integer_index(PyObject* item) noexcept {
  if (PyLong_Check(item)) return !PyBool_Check(item);
  return PyIndex_Check(item) != 0 && PySequence_Check(item) == 0 && !as_array(item);
}

std::int64_t checked_index(PyObject* item, std::size_t axis, std::int64_t extent) {
  const Py_ssize_t index =
      never_unwound([item] { return PyNumber_AsSsize_t(item, PyExc_IndexError); });
  if (index == -1 && PyErr_Occurred()) throw nb::python_error();
  if (index >= -extent && index < extent) return index < 0 ? index + extent : index;
  throw arrays::index_error(
      fmt::format("index {} is out of bounds for axis {} with size {}", index, axis, extent));
}

std::span<PyObject* const> items_of(PyObject* const& key) noexcept {
  if (!PyTuple_Check(key)) return {&key, 1};
  return {PySequence_Fast_ITEMS(key), std::size_t(PyTuple_GET_SIZE(key))};
}

} // namespace

bool has_ellipsis(PyObject* key) noexcept {
  return std::ranges::count(items_of(key), Py_Ellipsis) > 0;
}

std::optional<arrays::array> basic_view(const arrays::array& x, nb::handle key) {
  PyObject* const whole = key.ptr();
  const std::span<PyObject* const> items = items_of(whole);
  std::size_t indexed = 0;
  for (PyObject* const item : items) {
    if (item == Py_None || item == Py_Ellipsis) continue;
    if (!PySlice_Check(item) && !is_integer_index(item)) return {};
    ++indexed;
  }
  if (std::ranges::count(items, Py_Ellipsis) > 1)
    throw arrays::index_error("an index can only have a single ellipsis ('...')");
  if (indexed > x.rank()) {
    throw arrays::index_error(fmt::format(
        "too many indices: the array has {} dimensions, but {} were indexed", x.rank(), indexed));
  }

  arrays::layout view{x.type, x.offset, {}, {}};
  const auto add = [&view](std::int64_t extent, std::int64_t stride) {
    view.shape.push_back(extent);
    view.strides.push_back(stride);
  };
  std::size_t axis = 0;
  const auto keep = [&](std::size_t count) {
    for (; count > 0; --count, ++axis) add(x.shape[axis], x.strides[axis]);
  };
  for (PyObject* const item : items) {
    if (item == Py_None) {
      add(1, 0);
    } else if (item == Py_Ellipsis) {
      keep(x.rank() - indexed);
    } else if (PySlice_Check(item)) {
      const auto [start, stop, step, count] =
          nb::borrow<nb::slice>(item).compute(static_cast<std::size_t>(x.shape[axis]));
      if (count > 0) view.offset += start * x.strides[axis];
      add(static_cast<std::int64_t>(count), x.strides[axis++] * (count > 1 ? step : 1));
    } else {
      view.offset += checked_index(item, axis, x.shape[axis]) * x.strides[axis];
      ++axis;
    }
  }
  keep(x.rank() - axis);
  check_shape(view.shape, view.type);
  return x.with(std::move(view));
}

} // namespace quiesce::python
