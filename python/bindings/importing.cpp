#include "importing.hpp"

#include "array/errors.hpp"
#include "array/sharing.hpp"
#include "array/transfer.hpp"

#include <fmt/core.h>

#include <cstring>

namespace quiesce::python {
namespace {

using arrays::dtype;
using arrays::kind;

dtype dtype_of_buffer(const Py_buffer& buffer) {
  std::string_view format = buffer.format ? buffer.format : "B";
  if (format.starts_with('>') || format.starts_with('!'))
    throw nb::buffer_error("the elements are not in this machine's byte order");
  if (format.find_first_of("@=<") == 0) format.remove_prefix(1);
  const auto is_one_of = [format](std::string_view codes) {
    return format.size() == 1 && codes.find(format) != std::string_view::npos;
  };
  std::optional<kind> family;
  if (format == "?") family = kind::boolean;
  if (is_one_of("bhilqn")) family = kind::signed_integer;
  if (is_one_of("BHILQN")) family = kind::unsigned_integer;
  if (is_one_of("fd")) family = kind::real;
  if (format == "Zf" || format == "Zd") family = kind::complex;
  if (const auto type = family ? find_dtype(*family, buffer.itemsize) : std::nullopt) return *type;
  throw arrays::type_error(
      fmt::format("quiesce.array has no dtype for elements of the format '{}'", format));
}

arrays::raw_view view_of_buffer(nb::handle object) {
  auto opened = std::make_unique<Py_buffer>();
  if (PyObject_GetBuffer(object.ptr(), opened.get(), PyBUF_RECORDS_RO) != 0)
    throw nb::python_error();
  const Py_buffer& buffer = *opened;
  arrays::raw_view view;
  view.keeper = {opened.release(), [](Py_buffer* held) {
                   release_later([held] {
                     PyBuffer_Release(held);
                     delete held;
                   });
                 }};
  view.type = dtype_of_buffer(buffer);
  std::copy_n(buffer.shape, buffer.ndim, std::back_inserter(view.shape));
  view.strides = arrays::row_major(view.shape, view.type).strides;
  if (buffer.strides) std::copy_n(buffer.strides, buffer.ndim, view.strides.begin());
  view.first = static_cast<std::byte*>(buffer.buf);
  view.place = &to_device(nb::none());
  view.writable = buffer.readonly == 0;
  return view;
}

arrays::array adopt_buffer(const arrays::raw_view& view) {
  if (!is_aligned(view)) throw nb::buffer_error("the elements are not aligned in memory");
  return adopt(view);
}

bool is_plain_number(PyObject* object) noexcept {
  return PyLong_Check(object) || PyFloat_CheckExact(object) || PyComplex_CheckExact(object);
}

bool has_elements(PyObject* object) noexcept {
  return PyObject_CheckBuffer(object) != 0 && !PyBytes_Check(object);
}

/// Flattens nested sequences, and finds their shape and their type.
class nested_reader {
public:
  /// False if it meets an array.
  bool read(nb::handle item, std::size_t depth) {
    PyObject* const raw = item.ptr();
    if (as_array(item)) return false;
    if (!is_plain_number(raw) && has_elements(raw)) {
      const arrays::raw_view view = view_of_buffer(item);
      if (view.rank() == 0) add(decode(view.first, view.type), view.type, depth);
      return view.rank() == 0;
    }
    if (const auto value = to_number(item)) {
      add(*value, default_type(*value), depth);
      return true;
    }
    if (!PySequence_Check(raw) || PyUnicode_Check(raw) || PyBytes_Check(raw))
      throw arrays::type_error("an array cannot be made of " + type_name_of(item));
    const nb::tuple items(item);
    if (depth == shape.size() && values.empty()) shape.push_back(std::int64_t(items.size()));
    if (depth >= shape.size() || std::cmp_not_equal(shape[depth], items.size())) refuse_ragged();
    if (depth == arrays::most_dimensions) check_shape(shape, dtype::boolean);
    return std::all_of(items.begin(), items.end(),
                       [&](nb::handle each) { return read(each, depth + 1); });
  }

  /// Integers beyond int64 are uint64 if none is negative.
  dtype type() const {
    if (!has_fraction_ && has_large_ && !has_negative_) return dtype::uint64;
    return common_.value_or(dtype::float64);
  }

  arrays::dims shape;
  std::vector<arrays::number> values;

private:
  [[noreturn]] static void refuse_ragged() {
    throw arrays::value_error("the nested sequences have an inhomogeneous shape");
  }
  void add(const arrays::number& value, dtype type, std::size_t depth) {
    if (depth != shape.size()) refuse_ragged();
    values.push_back(value);
    common_ = promote(common_.value_or(type), type);
    has_fraction_ = has_fraction_ || is_floating(type);
    has_large_ = has_large_ || (type == dtype::uint64 && value.real >= 0x1p63);
    has_negative_ = has_negative_ || value.real < 0;
  }

  std::optional<dtype> common_;
  bool has_fraction_ = false;
  bool has_large_ = false;
  bool has_negative_ = false;
};

} // namespace

arrays::array from_buffer(nb::handle object) { return adopt_buffer(view_of_buffer(object)); }

std::optional<arrays::array> from_nested(nb::handle object, std::optional<dtype> type) {
  nested_reader found;
  if (!found.read(object, 0)) return {};
  const dtype chosen = type.value_or(found.type());
  const auto size = static_cast<std::size_t>(size_of(chosen));
  return arrays::filled_by(row_major(found.shape, chosen), [&](std::byte* next) {
    for (const arrays::number& value : found.values) {
      const arrays::element bytes = encode(value, chosen);
      std::memcpy(std::exchange(next, next + size), &bytes, size);
    }
  });
}

operand_list::operand_list(std::span<PyObject* const> objects) : count_(objects.size()) {
  for (std::size_t i = 0; i < count_ && !stranger_; ++i) {
    if (const py_array* const x = as_array(objects[i])) {
      inputs_[i] = *x;
    } else if (!is_plain_number(objects[i]) && has_elements(objects[i])) {
      convert(objects, i);
    } else if (const auto value = to_number(objects[i])) {
      inputs_[i] = *value;
    } else {
      stranger_ = objects[i];
    }
  }
}

void operand_list::convert(std::span<PyObject* const> objects, std::size_t index) {
  const arrays::raw_view view = view_of_buffer(objects[index]);
  const device* place = view.place;
  for (PyObject* const other : objects) {
    if (const py_array* const x = as_array(other)) place = &x->place();
  }
  converted_.reserve(count_);
  inputs_[index] = converted_.emplace_back(
      view.rank() > 0 ? adopt_buffer(view)
                      : arrays::full({}, decode(view.first, view.type), view.type, *place));
}

} // namespace quiesce::python
