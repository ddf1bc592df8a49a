#include "frontends/python/shortcuts.hpp"

#include "frontends/array/direct.hpp"
#include "frontends/array/lookup.hpp"
#include "frontends/array/rows.hpp"
#include "frontends/array/selection.hpp"
#include "frontends/python/array_object.hpp"
#include "frontends/python/values.hpp"

#include <algorithm>
#include <utility>

namespace quiesce::python {
namespace {

using namespace arrays;
using object_span = std::span<PyObject* const>;

/// Null unless it is one of our arrays, with dimensions.
const array* with_dimensions(PyObject* object) noexcept {
  if (!is_array(object) || !object_of(object).has_array) return nullptr;
  return object_of(object).array.rank() > 0 ? &object_of(object).array : nullptr;
}

/// Zero unless it is one of Python's that fits.
std::int64_t small_integer(PyObject* object) noexcept {
  int overflow = 0;
  const std::int64_t value =
      PyLong_CheckExact(object) ? PyLong_AsLongAndOverflow(object, &overflow) : 0;
  return overflow == 0 ? value : 0;
}

template <nb::object Call(const array&)> nb::object of_one_array(object_span given) {
  const array* const x = given.size() == 1 ? with_dimensions(given[0]) : nullptr;
  return x ? Call(*x) : nb::object();
}

nb::object if_any(std::optional<array> result) {
  return result ? to_python(std::move(*result)) : nb::object();
}

nb::object integer_scalar(std::optional<std::int64_t> value, dtype type = dtype::int64) {
  if (!value) return {};
  nb::object scalar = new_scalar();
  object_of(scalar).value = {type, {{static_cast<std::uint64_t>(*value)}}};
  return scalar;
}

nb::object any_true(const array& x) { return integer_scalar(find_truth(x, true), dtype::boolean); }
nb::object all_true(const array& x) {
  const std::optional<bool> has_false = find_truth(x, false);
  return has_false ? integer_scalar(!*has_false, dtype::boolean) : nb::object();
}
nb::object true_count(const array& x) { return integer_scalar(count_truths(x)); }

/// Among all the elements, or in each row.
template <op Code> nb::object extreme_place(object_span given) {
  const array* const x = with_dimensions(given[0]);
  if (!x || given.size() > 2 || is_gpu(x->place())) return {};
  if (given.size() == 1) return integer_scalar(find_extreme(Code, *x));
  const std::int64_t axis = small_integer(given[1]);
  const bool is_last = x->rank() > 1 && (axis == -1 || std::cmp_equal(axis, x->rank() - 1));
  if (!is_last || is_complex(x->type)) return {};
  return to_python(enter([&] { return place_of_extreme(Code, *x); }));
}

template <op Code> nb::object extreme_value(const array& x) {
  const std::optional<std::int64_t> place = find_extreme(Code, x);
  nb::object scalar = new_scalar();
  typed_element& value = object_of(scalar).value;
  if (!place || !load_if_idle(x, x.offset + (*place * size_of(x.type)), value)) return {};
  // Which of the two zeros a fold gives depends on its order.
  const bool is_zero = is_floating(x.type) && decode(&value.bytes, x.type).real == 0;
  return is_zero ? nb::object() : std::move(scalar);
}

template <bool GivesOrder> nb::object sorted_rows(const array& x) {
  return if_any(enter([&] { return sort_short_rows(x, GivesOrder); }));
}

nb::object copied(const array& x) { return if_any(convert_line(x, x.type)); }

nb::object in_other_type(object_span given) {
  const array* const x = given.size() == 2 ? with_dimensions(given[0]) : nullptr;
  const std::optional<dtype> type = x ? as_own_dtype(given[1]) : std::nullopt;
  return type ? if_any(convert_line(*x, *type)) : nb::object();
}

std::optional<array> in_shape(const array& x, const dims& shape) {
  std::optional<layout> view = reshaped(x, shape);
  return view ? std::optional(x.with(std::move(*view))) : std::nullopt;
}

nb::object flat_view(const array& x) {
  return x.is_row_major() ? if_any(in_shape(x, {x.size()})) : nb::object();
}

/// The extents come one by one, or in one tuple.
nb::object reshaped_view(object_span given) {
  const array* const x = with_dimensions(given[0]);
  object_span extents = given.subspan(1);
  if (extents.size() == 1 && PyTuple_CheckExact(extents[0]))
    extents = {PySequence_Fast_ITEMS(extents[0]), std::size_t(PyTuple_GET_SIZE(extents[0]))};
  if (!x || extents.empty() || extents.size() > most_dimensions) return {};
  dims shape;
  std::int64_t rest = x->size();
  for (PyObject* const each : extents) {
    const std::int64_t extent = small_integer(each);
    if (extent == 0 || extent < -1 || rest == 0 || rest % extent != 0) return {};
    rest /= std::abs(extent);
    shape.push_back(extent);
  }
  if (const auto unknown = std::ranges::find(shape, -1); unknown != shape.end())
    *unknown = std::exchange(rest, 1);
  if (rest != 1 || std::ranges::count(shape, -1) > 0) return {};
  return if_any(in_shape(*x, shape));
}

nb::object reshaped_by_function(object_span given) {
  return given.size() == 2 ? reshaped_view(given) : nb::object();
}

nb::object taken(object_span given) {
  const array* const x = given.size() == 2 ? with_dimensions(given[0]) : nullptr;
  const array* const indices = x ? with_dimensions(given[1]) : nullptr;
  if (!indices || x->rank() != 1 || indices->rank() != 1) return {};
  return if_any(enter([&] { return take_if_idle(*x, *indices); }));
}

nb::object joined(object_span given) {
  if (given.size() != 1 || !(PyList_CheckExact(given[0]) || PyTuple_CheckExact(given[0])))
    return {};
  small_vector<const array*, 8> pieces;
  for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(given[0]); ++i) {
    pieces.push_back(with_dimensions(PySequence_Fast_GET_ITEM(given[0], i)));
    if (!pieces.back()) return {};
  }
  return pieces.empty() ? nb::object() : if_any(join_lines({pieces.data(), pieces.size()}));
}

nb::object appended(object_span given) {
  if (given.size() != 2) return {};
  const std::array pieces{with_dimensions(given[0]), with_dimensions(given[1])};
  const auto is_vector = [](const array* x) { return x && x->rank() == 1; };
  return std::ranges::all_of(pieces, is_vector) ? if_any(join_lines(pieces)) : nb::object();
}

nb::object interpolated(object_span given) {
  const auto is_plain = [](PyObject* object) {
    const array* const x = with_dimensions(object);
    return x && x->type == dtype::float64 && !is_gpu(x->place());
  };
  if (given.size() != 3 || !std::ranges::all_of(given, is_plain)) return {};
  const array& knots = to_array(given[1]);
  const array& heights = to_array(given[2]);
  if (knots.rank() != 1 || knots.size() == 0 || knots.shape != heights.shape) return {};
  return to_python(enter([&] { return interpolate(to_array(given[0]), knots, heights); }));
}

struct named_shortcut {
  std::string_view name;
  shortcut of_function;
  shortcut of_method;
};

constexpr named_shortcut for_both(std::string_view name, shortcut call) {
  return {name, call, call};
}

constexpr std::array all_shortcuts{
    for_both("all", of_one_array<all_true>),
    for_both("any", of_one_array<any_true>),
    for_both("argmax", extreme_place<op::maximum>),
    for_both("argmin", extreme_place<op::minimum>),
    for_both("argsort", of_one_array<sorted_rows<true>>),
    for_both("astype", in_other_type),
    for_both("copy", of_one_array<copied>),
    for_both("max", of_one_array<extreme_value<op::maximum>>),
    for_both("min", of_one_array<extreme_value<op::minimum>>),
    for_both("ravel", of_one_array<flat_view>),
    for_both("sum", of_one_array<true_count>),
    for_both("take", taken),
    named_shortcut{"append", appended, nullptr},
    named_shortcut{"concat", joined, nullptr},
    named_shortcut{"concatenate", joined, nullptr},
    named_shortcut{"count_nonzero", of_one_array<true_count>, nullptr},
    named_shortcut{"interp", interpolated, nullptr},
    named_shortcut{"reshape", reshaped_by_function, reshaped_view},
    named_shortcut{"sort", of_one_array<sorted_rows<false>>, nullptr},
};

} // namespace

shortcut find_shortcut(std::string_view name) noexcept {
  constexpr std::string_view prefix = "Array.";
  const bool is_method = name.starts_with(prefix);
  if (is_method) name.remove_prefix(prefix.size());
  for (const named_shortcut& each : all_shortcuts) {
    if (each.name == name) return is_method ? each.of_method : each.of_function;
  }
  return nullptr;
}

} // namespace quiesce::python
