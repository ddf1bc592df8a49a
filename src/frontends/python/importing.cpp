#include "frontends/python/importing.hpp"

#include "frontends/array/sharing.hpp"
#include "frontends/array/transfer.hpp"
#include "frontends/array/types/errors.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace quiesce::python {
namespace {

using arrays::dtype;
using arrays::kind;

std::optional<dtype> dtype_of_buffer(const Py_buffer& buffer) noexcept {
  std::string_view format = buffer.format ? buffer.format : "B";
  if (format.find_first_of("@=") == 0) format.remove_prefix(1);
  if (format.starts_with(std::endian::native == std::endian::little ? '<' : '>'))
    format.remove_prefix(1);
  const auto is_one_of = [format](std::string_view codes) {
    return format.size() == 1 && codes.find(format) != std::string_view::npos;
  };
  std::optional<kind> family;
  if (format == "?") family = kind::boolean;
  if (is_one_of("bhilqn")) family = kind::signed_integer;
  if (is_one_of("BHILQN")) family = kind::unsigned_integer;
  if (is_one_of("fd")) family = kind::real;
  if (format == "Zf" || format == "Zd") family = kind::complex;
  return family ? find_dtype(*family, buffer.itemsize) : std::nullopt;
}

/// A buffer does not tell all about the others: a subclass may have a mask, and a date or a record
/// passes for its bytes.
std::optional<arrays::raw_view> view_of_numpy(nb::handle object) {
  const std::string_view name = Py_TYPE(object.ptr())->tp_name;
  if (!name.starts_with("numpy.") ||
      PyType_HasFeature(Py_TYPE(object.ptr()), Py_TPFLAGS_HEAPTYPE) != 0)
    return {};
  auto opened = std::make_unique<Py_buffer>();
  if (PyObject_GetBuffer(object.ptr(), opened.get(), PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    return {};
  }
  const Py_buffer& buffer = *opened;
  arrays::raw_view view;
  view.keep_alive = {opened.release(), [](Py_buffer* held) {
                       release_later([held] {
                         PyBuffer_Release(held);
                         delete held;
                       });
                     }};
  const std::optional<dtype> type = dtype_of_buffer(buffer);
  if (!type || (buffer.ndim > 0 && name != "numpy.ndarray")) return {};
  view.type = *type;
  std::copy_n(buffer.shape, buffer.ndim, std::back_inserter(view.shape));
  view.strides = arrays::row_major(view.shape, view.type).strides;
  if (buffer.strides) std::copy_n(buffer.strides, buffer.ndim, view.strides.begin());
  view.first = static_cast<std::byte*>(buffer.buf);
  view.place = &to_device(nb::none());
  view.writable = buffer.readonly == 0;
  if (!is_aligned(view)) return {};
  return view;
}

bool is_plain_number(PyObject* object) noexcept {
  return PyLong_Check(object) || PyFloat_CheckExact(object) || PyComplex_CheckExact(object);
}

bool has_elements(PyObject* object) noexcept {
  return PyObject_CheckBuffer(object) != 0 && !PyBytes_Check(object);
}

/// Such as a table, which may iterate over something else than its rows.
bool offers_array(nb::handle object) noexcept {
  return !PyList_CheckExact(object.ptr()) && !PyTuple_CheckExact(object.ptr()) &&
         (offers_host_memory(object) || nb::hasattr(object, "__dlpack__"));
}

PyObject* last_array_among(std::span<PyObject* const> objects) noexcept {
  PyObject* found = nullptr;
  for (PyObject* const each : objects) {
    if (as_array(each)) found = each;
  }
  return found;
}

/// Flattens nested sequences, and finds their shape and their type.
class nested_reader {
public:
  /// False if it meets an array.
  bool read(nb::handle item, std::size_t depth) {
    PyObject* const raw = item.ptr();
    if (as_array(item)) return false;
    if (!is_plain_number(raw) && has_elements(raw)) {
      const std::optional<arrays::raw_view> view = view_of_numpy(item);
      if (!view || view->rank() > 0) return false;
      add(decode(view->first, view->type), view->type, depth);
      return true;
    }
    if (const auto value = to_number(item)) {
      add(*value, default_type(*value), depth);
      return true;
    }
    if (offers_array(item)) return false;
    if (!PySequence_Check(raw) || PyUnicode_Check(raw) || PyBytes_Check(raw))
      throw arrays::type_error("an array cannot be made of " + type_name_of(item));
    const nb::tuple items(item);
    if (depth == shape.size() && values.empty()) shape.push_back(std::int64_t(items.size()));
    if (depth >= shape.size() || std::cmp_not_equal(shape[depth], items.size())) refuse_ragged();
    if (depth == arrays::most_dimensions) check_shape(shape, dtype::boolean);
    return std::all_of(items.begin(), items.end(),
                       [&](nb::handle each) { return read(each, depth + 1); });
  }

  dtype type() const { return common_.value_or(dtype::float64); }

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
  }

  std::optional<dtype> common_;
};

} // namespace

std::optional<arrays::array> from_numpy(nb::handle object) {
  const std::optional<arrays::raw_view> view = view_of_numpy(object);
  return view ? std::optional(adopt(*view)) : std::nullopt;
}

std::optional<arrays::number> from_numpy_scalar(nb::handle object) {
  if (is_plain_number(object.ptr()) || PySequence_Check(object.ptr()) != 0) return {};
  const std::optional<arrays::raw_view> view = view_of_numpy(object);
  return view ? std::optional(decode(view->first, view->type)) : std::nullopt;
}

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

bool offers_host_memory(nb::handle object) noexcept {
  return !PyType_Check(object.ptr()) &&
         (nb::hasattr(object, "__array__") || nb::hasattr(object, "__array_interface__") ||
          nb::hasattr(object, "__array_struct__"));
}

bool is_weakly_typed(nb::handle number) noexcept {
  PyObject* const raw = number.ptr();
  return PyFloat_CheckExact(raw) || PyLong_CheckExact(raw) || PyBool_Check(raw) ||
         PyComplex_CheckExact(raw);
}

operand_list::operand_list(std::span<PyObject* const> objects, const char* importer)
    : count_(objects.size()) {
  for (std::size_t i = 0; i < count_ && !unsupported_; ++i) {
    if (const py_array* const x = as_array(objects[i])) {
      inputs_[i] = *x;
      continue;
    }
    const bool is_buffer = !is_plain_number(objects[i]) && has_elements(objects[i]);
    if (const auto value = is_buffer ? std::nullopt : to_number(objects[i])) {
      inputs_[i] = *value;
      if (importer && !is_weakly_typed(objects[i])) fix_type(objects, i);
    } else if (is_buffer || offers_host_memory(objects[i])) {
      convert(objects, i, importer);
    } else {
      unsupported_ = objects[i];
    }
  }
}

void operand_list::fix_type(std::span<PyObject* const> objects, std::size_t index) {
  PyObject* const beside = last_array_among(objects);
  if (!beside) return;
  const arrays::number value = inputs_[index].scalar;
  converted_.reserve(count_);
  inputs_[index] = converted_.emplace_back(
      arrays::full({}, value, default_type(value), as_array(beside)->place()));
}

void operand_list::convert(std::span<PyObject* const> objects, std::size_t index,
                           const char* importer) {
  PyObject* const beside = last_array_among(objects);
  converted_.reserve(count_);
  if (const std::optional<arrays::raw_view> view = view_of_numpy(objects[index])) {
    const device& place = beside ? as_array(beside)->place() : *view->place;
    inputs_[index] = converted_.emplace_back(
        view->rank() > 0 ? adopt(*view)
                         : arrays::full({}, decode(view->first, view->type), view->type, place));
    return;
  }
  const nb::object made = importer ? call_method(nb::type<py_array>().ptr(), importer,
                                                 objects[index], beside ? beside : Py_None)
                                   : nb::none();
  if (made.is_none()) {
    unsupported_ = objects[index];
  } else {
    inputs_[index] = converted_.emplace_back(to_array(made));
  }
}

} // namespace quiesce::python
