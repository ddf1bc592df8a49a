#include "frontends/python/subscripts.hpp"

#include "frontends/array/fusion.hpp"
#include "frontends/array/selection.hpp"
#include "frontends/array/transfer.hpp"
#include "frontends/array/types/errors.hpp"
#include "frontends/python/direct_calls.hpp"
#include "frontends/python/errors.hpp"
#include "frontends/python/importing.hpp"
#include "frontends/python/scalars.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace quiesce::python {
namespace {

/// One of our scalars counts only if it is known. Otherwise the work need not wait for it.
bool is_integer_index(PyObject* item) {
  if (PyLong_Check(item)) return !PyBool_Check(item);
  if (!is_array(item)) return PyIndex_Check(item) != 0 && PySequence_Check(item) == 0;
  const std::optional<arrays::typed_element> value = known_value(item);
  return value && is_integer(value->type);
}

/// Nothing unless it is an int or one of our scalars that needs no conversion and cannot fail.
std::optional<std::int64_t> plain_index(PyObject* item) noexcept {
  if (PyLong_CheckExact(item)) {
    int overflow = 0;
    const std::int64_t index = PyLong_AsLongAndOverflow(item, &overflow);
    return overflow == 0 ? std::optional(index) : std::nullopt;
  }
  const arrays::typed_element* const value = bare_value(item);
  if (!value || !is_integer(value->type) || value->type == arrays::dtype::uint64) return {};
  return static_cast<std::int64_t>(decode(&value->bytes, value->type).bits);
}

std::int64_t any_index(PyObject* item) {
  if (const std::optional<std::int64_t> index = plain_index(item)) return *index;
  const Py_ssize_t index =
      never_unwound([item] { return PyNumber_AsSsize_t(item, PyExc_IndexError); });
  if (index == -1 && PyErr_Occurred()) throw nb::python_error();
  return index;
}

std::int64_t checked_index(PyObject* item, std::size_t axis, std::int64_t extent) {
  const std::int64_t index = any_index(item);
  if (index >= -extent && index < extent) return index < 0 ? index + extent : index;
  throw arrays::index_error(
      fmt::format("index {} is out of bounds for axis {} with size {}", index, axis, extent));
}

std::span<PyObject* const> items_of(PyObject* const& key) noexcept {
  if (!PyTuple_Check(key)) return {&key, 1};
  return {PySequence_Fast_ITEMS(key), std::size_t(PyTuple_GET_SIZE(key))};
}

/// Where the element lies that `key` picks, if it has a plain index in range for each dimension.
std::optional<std::int64_t> element_offset(const arrays::array& x, PyObject* key) noexcept {
  const std::span<PyObject* const> items = items_of(key);
  if (items.size() != x.rank()) return {};
  std::int64_t offset = x.offset;
  for (std::size_t d = 0; d < items.size(); ++d) {
    const std::optional<std::int64_t> index = plain_index(items[d]);
    if (!index || *index < -x.shape[d] || *index >= x.shape[d]) return {};
    offset += (*index < 0 ? *index + x.shape[d] : *index) * x.strides[d];
  }
  return offset;
}

struct stretch {
  Py_ssize_t start;
  Py_ssize_t step;
  Py_ssize_t count;
};

stretch stretch_of(PyObject* slice, std::int64_t extent) {
  stretch found{0, 1, 0};
  Py_ssize_t stop = extent;
  const auto read = [](PyObject* end, Py_ssize_t& into) {
    const std::optional<std::int64_t> index = end == Py_None ? into : plain_index(end);
    into = index.value_or(into);
    return index.has_value();
  };
  const auto& given = *reinterpret_cast<PySliceObject*>(slice);
  const bool is_plain =
      given.step == Py_None && read(given.start, found.start) && read(given.stop, stop);
  if (!is_plain &&
      never_unwound([&] { return PySlice_Unpack(slice, &found.start, &stop, &found.step); }) != 0)
    throw nb::python_error();
  found.count = PySlice_AdjustIndices(extent, &found.start, &stop, found.step);
  return found;
}

bool has_ellipsis(PyObject* key) noexcept {
  return std::ranges::count(items_of(key), Py_Ellipsis) > 0;
}

/// Nothing if `key` has anything but integers, slices, None and an ellipsis.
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

  std::optional<arrays::array> made(std::in_place);
  arrays::array& view = *made;
  view.type = x.type;
  view.offset = x.offset;
  view.store = x.store;
  view.writable = x.writable;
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
      const auto [start, step, count] = stretch_of(item, x.shape[axis]);
      if (count > 0) view.offset += start * x.strides[axis];
      add(count, x.strides[axis++] * (count > 1 ? step : 1));
    } else {
      view.offset += checked_index(item, axis, x.shape[axis]) * x.strides[axis];
      ++axis;
    }
  }
  keep(x.rank() - axis);
  if (view.rank() > x.rank()) check_shape(view.shape, view.type);
  return made;
}

/// The commonest cases of an index that is one array.
std::optional<arrays::array> picked_on_cpu(const arrays::array& x, PyObject* key) {
  if (!is_array(key) || is_scalar(key)) return {};
  const arrays::array& by = to_array(key);
  if (arrays::is_gpu(x.place()) || arrays::is_gpu(by.place())) return {};
  if (by.type == arrays::dtype::boolean && by.shape == x.shape)
    return enter([&] { return std::move(compress(by, std::array{&x}).front()); });
  if (x.rank() != 1 || by.rank() != 1) return {};
  return enter([&] { return take_if_idle(x, by); });
}

using offset_list = std::vector<std::int64_t>;

/// Adds what a list or an idle vector of integers picks along `axis`. False unless it is a short
/// one, as long as those before it, and in range.
bool add_offsets(offset_list& offsets, const arrays::array& x, std::size_t axis, PyObject* item) {
  const auto add = [&](std::int64_t count, const auto& index_at) {
    if (count == 0 || count > arrays::brief_elements) return false;
    if (offsets.empty()) offsets.resize(static_cast<std::size_t>(count));
    if (count != std::ssize(offsets)) return false;
    const std::int64_t extent = x.shape[axis];
    for (std::int64_t i = 0; i < count; ++i) {
      const std::optional<std::int64_t> index = index_at(i);
      if (!index || *index < -extent || *index >= extent) return false;
      offsets[std::size_t(i)] += (*index < 0 ? *index + extent : *index) * x.strides[axis];
    }
    return true;
  };
  if (PyList_CheckExact(item)) {
    return add(PyList_GET_SIZE(item),
               [item](std::int64_t i) { return plain_index(PyList_GET_ITEM(item, i)); });
  }
  if (!is_array(item) || is_scalar(item)) return false;
  const arrays::array& by = to_array(item);
  if (by.rank() != 1 || by.type != arrays::dtype::int64 || by.size() > arrays::brief_elements)
    return false;
  by.store->check_process();
  if (by.store->deferred() && by.store->deferred()->is_generated() && !arrays::is_gpu(by.place()))
    force(*by.store);
  const std::byte* const first = by.store->idle_address(false);
  return first && add(by.shape[0], [&](std::int64_t i) {
           return *reinterpret_cast<const std::int64_t*>(first + by.offset + (i * by.strides[0]));
         });
}

/// A small result of slices, integers, and vectors of indices that all have one length.
std::optional<arrays::array> picked_by_vectors(const arrays::array& x, PyObject* key) {
  const std::span<PyObject* const> items = items_of(key);
  if (items.size() > x.rank() || arrays::is_gpu(x.place())) return {};
  arrays::array view = x.with({x.type, x.offset, {}, {}});
  offset_list offsets;
  // The picked dimension stays in place if its indices are neighbours, and else goes first.
  std::optional<std::size_t> place;
  for (std::size_t d = 0; d < x.rank(); ++d) {
    if (d >= items.size() || PySlice_Check(items[d])) {
      const auto [start, step, count] =
          d < items.size() ? stretch_of(items[d], x.shape[d]) : stretch{0, 1, x.shape[d]};
      if (count == 0) return {};
      view.offset += start * x.strides[d];
      view.shape.push_back(count);
      view.strides.push_back(x.strides[d] * (count > 1 ? step : 1));
      continue;
    }
    place = place.value_or(view.rank()) == view.rank() ? view.rank() : 0;
    if (plain_index(items[d])) {
      view.offset += checked_index(items[d], d, x.shape[d]) * x.strides[d];
    } else if (!add_offsets(offsets, x, d, items[d])) {
      return {};
    }
  }
  if (!place || offsets.empty()) return {};
  const auto before = static_cast<std::ptrdiff_t>(*place);
  view.shape.insert(view.shape.begin() + before, std::ssize(offsets));
  view.strides.insert(view.strides.begin() + before, 0);
  return take_if_idle(view, *place, offsets.data());
}

[[gnu::noinline]] nb::object subscript(PyObject* self, PyObject* key) {
  const py_array& x = to_array(self);
  std::optional<arrays::array> view = basic_view(x, key);
  if (!view) {
    std::optional<arrays::array> picked = picked_on_cpu(x, key);
    if (picked) return to_python(std::move(*picked));
    std::optional<arrays::array> few = enter([&] { return picked_by_vectors(x, key); });
    return few ? to_python(std::move(*few)) : call_method(self, "_get_by_arrays", key);
  }
  if (view->rank() > 0 || has_ellipsis(key))
    return to_python(x.is_scalar ? detached(x, std::move(*view)) : std::move(*view));
  // As in NumPy, an element is a copy, so that `x[0], x[1] = x[1], x[0]` swaps.
  return to_python(as_scalar(enter([&] { return convert(*view, view->type); })));
}

/// NumPy checks that a scalar fits the signed integer that it is assigned to, and converts all else
/// blindly. If one of our scalars might not fit, this waits for it.
std::optional<arrays::number> scalar_to_check(nb::handle value, arrays::dtype target) {
  if (kind_of(target) != arrays::kind::signed_integer) return {};
  if (!is_array(value)) return from_numpy_scalar(value);
  if (!is_scalar(value)) return {};
  const arrays::typed_element* const bare = bare_value(value);
  if (promote(target, bare ? bare->type : to_array(value).type) == target) return {};
  if (bare) return decode(&bare->bytes, bare->type);
  return enter([&] { return first_element(to_array(value)); });
}

/// False unless it is one of the commonest cases.
bool assign_by_mask_on_cpu(const arrays::array& x, nb::handle key, nb::handle value) {
  if (!is_array(key) || is_scalar(key) || arrays::is_gpu(x.place())) return false;
  const arrays::array& mask = to_array(key);
  if (mask.type != arrays::dtype::boolean || mask.shape != x.shape || arrays::is_gpu(mask.place()))
    return false;
  if (const std::optional<arrays::number> number = to_number(value)) {
    enter([&] { assign_where(x, mask, full({}, *number, x.type, x.place())); });
    return true;
  }
  if (!is_array(value) || is_scalar(value) || !x.is_row_major()) return false;
  const arrays::array& values = to_array(value);
  if (values.rank() != 1 || values.size() == 1 || arrays::is_gpu(values.place())) return false;
  enter([&] { expand(x, mask, values); });
  return true;
}

bool assign_by_vector(const arrays::array& x, nb::handle key, nb::handle value) {
  const auto is_vector = [](nb::handle each) {
    return is_array(each) && !is_scalar(each) && to_array(each).rank() == 1;
  };
  return x.rank() == 1 && is_vector(key) && is_vector(value) &&
         put_if_idle(x, to_array(key), to_array(value));
}

[[gnu::noinline]] void assign_subscript(nb::handle self, nb::handle key, nb::handle value) {
  const py_array& x = to_array(self);
  if (const auto view = basic_view(x, key)) {
    if (direct_operand given; read_direct(value.ptr(), given) && assign_to_line(*view, given))
      return;
    if (const auto scalar = scalar_to_check(value, x.type))
      return enter([&] { assign(*view, *scalar); });
    const operand_list operands(std::array{self.ptr(), value.ptr()}, nullptr);
    if (!operands.unsupported()) return enter([&] { assign(*view, operands.inputs()[1]); });
  }
  if (assign_by_mask_on_cpu(x, key, value) || assign_by_vector(x, key, value)) return;
  // The method writes through views, which a scalar would not give it.
  const nb::object target = x.is_scalar ? to_python(as_scalar(x, false)) : nb::borrow(self);
  call_method(target.ptr(), "_set_by_arrays", key.ptr(), value.ptr());
}

} // namespace

PyObject* subscript_slot(PyObject* self, PyObject* key) {
  return as_slot([=] {
    if (const array_object& x = object_of(self); x.has_array) {
      const std::optional<std::int64_t> offset = element_offset(x.array, key);
      nb::object element = offset ? new_scalar() : nb::object();
      if (offset && load_if_idle(x.array, *offset, object_of(element).value)) return element;
    }
    return subscript(self, key);
  });
}

int assign_subscript_slot(PyObject* self, PyObject* key, PyObject* value) {
  return as_status([=] {
    if (!value) throw arrays::value_error("cannot delete array elements");
    const array_object& x = object_of(self);
    direct_operand scalar;
    const std::optional<std::int64_t> offset =
        x.has_array && read_direct(value, scalar) && !scalar.whole ? element_offset(x.array, key)
                                                                   : std::nullopt;
    if (!offset || !store_if_idle(x.array, *offset, scalar)) assign_subscript(self, key, value);
    return 0;
  });
}

} // namespace quiesce::python
