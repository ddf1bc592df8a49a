// The class Array, with its attributes and conversions. quiesce/array/_methods.py adds the methods
// whose speed matters less.
#include "frontends/array/transfer.hpp"
#include "frontends/array/types/errors.hpp"
#include "frontends/python/bindings.hpp"
#include "frontends/python/errors.hpp"
#include "frontends/python/operators.hpp"
#include "frontends/python/subscripts.hpp"

#include <structmember.h>

namespace quiesce::python {
namespace {

/// It makes no array for a scalar that has only its value.
const arrays::layout& layout_of(PyObject* self) {
  static const arrays::layout without_dimensions;
  return bare_value(self) ? without_dimensions : to_array(self);
}

arrays::dtype type_of(PyObject* self) {
  return bare_value(self) ? bare_value(self)->type : to_array(self).type;
}

/// Waits for it.
arrays::number first_of(PyObject* self) {
  if (const auto* const value = bare_value(self)) return decode(&value->bytes, value->type);
  const py_array& x = to_array(self);
  if (x.size() == 0) throw arrays::value_error("an empty array has no elements");
  return enter([&] { return first_element(x); });
}

nb::object only_element(PyObject* self) {
  if (const arrays::layout& x = layout_of(self); x.rank() > 0) {
    throw arrays::type_error("only an array without dimensions is a scalar, not one of shape " +
                             arrays::describe(x.shape));
  }
  return from_number(first_of(self));
}

template <PyObject* Convert(PyObject*)> PyObject* converted_slot(PyObject* self) {
  const nb::object value = nb::steal(as_slot([self] { return only_element(self); }));
  return value.is_valid() ? Convert(value.ptr()) : nullptr;
}

PyObject* index_slot(PyObject* self) {
  return as_slot([self] {
    if (is_integer(type_of(self))) return only_element(self);
    throw arrays::type_error(fmt::format("only an array of integers can be an index, not one of {}",
                                         name_of(type_of(self))));
  });
}

int truth_slot(PyObject* self) {
  return as_status([self] {
    if (const std::int64_t size = layout_of(self).size(); size != 1) {
      throw arrays::value_error(fmt::format(
          "the truth value of an array of {} elements is ambiguous; use any or all", size));
    }
    const arrays::number value = first_of(self);
    return value.real != 0 || value.imag != 0 ? 1 : 0;
  });
}

Py_ssize_t length_slot(PyObject* self) {
  return as_status([self] {
    const arrays::layout& x = layout_of(self);
    if (x.rank() == 0) throw arrays::type_error("an array without dimensions has no length");
    return Py_ssize_t{x.shape[0]};
  });
}

PyObject* iterator_slot(PyObject* self) {
  return length_slot(self) < 0 ? nullptr : PySeqIter_New(self);
}

/// Iteration uses it. Without it, libraries such as pandas take an array for a single number.
PyObject* item_slot(PyObject* self, Py_ssize_t position) {
  const Py_ssize_t length = length_slot(self);
  if (length < 0) return nullptr;
  if (position < 0 || position >= length)
    return PyErr_Format(PyExc_IndexError, "an index is out of bounds for size %zd", length);
  const nb::object key = nb::steal(PyLong_FromSsize_t(position));
  return key.is_valid() ? subscript_slot(self, key.ptr()) : nullptr;
}

/// The buffer is that of NumPy's view, which holds the loan for as long as the consumer does.
int buffer_slot(PyObject* self, Py_buffer* buffer, int flags) {
  buffer->obj = nullptr;
  return as_status([=] {
    if (is_scalar(self) || arrays::is_gpu(place_of(self))) {
      PyErr_SetString(
          PyExc_TypeError,
          is_scalar(self)
              ? "a scalar is not a buffer; use its method tobytes"
              : "an array on a GPU is not a buffer; numpy.asarray makes a copy that is");
      return -1;
    }
    return PyObject_GetBuffer(call_method(self, "_to_buffer").ptr(), buffer, flags);
  });
}

bool is_inherited(PyObject* self) {
  try {
    if (!bare_value(self)) to_array(self).store->check_process();
    return false;
  } catch (const usage_error&) {
    return true;
  }
}

/// The classes of the module `numbers`, by kind. As in NumPy, a bool is no number.
constinit std::array<PyObject*, 5> number_classes{};

/// `isinstance` asks for this if the type itself does not match. One type has scalars of every
/// kind, and other arrays too, so it cannot be registered as a number.
nb::object class_of(PyObject* self) {
  PyObject* const number =
      is_scalar(self) ? number_classes[static_cast<std::size_t>(kind_of(type_of(self)))] : nullptr;
  return nb::borrow(number ? number : reinterpret_cast<PyObject*>(array_class));
}

template <auto Get>
PyGetSetDef attribute(const char* name, const char* help, setter set = nullptr) {
  const getter get = [](PyObject* self, void*) { return as_slot([self] { return Get(self); }); };
  return {name, get, set, help, nullptr};
}

int set_shape_slot(PyObject* self, PyObject* shape, void*) {
  return as_status([=] {
    if (!shape) throw arrays::type_error("the shape cannot be deleted");
    call_method(self, "_set_shape", shape);
    return 0;
  });
}

PyGetSetDef* attributes() {
  using self = PyObject*;
  static std::array all{
      attribute<[](self x) { return nb::borrow(from_dtype(type_of(x))); }>(
          "dtype", "The type of the elements."),
      attribute<[](self x) { return nb::str(place_of(x).name.c_str()); }>(
          "device", "Where it lives, such as 'cpu' or 'cuda:0'."),
      attribute<[](self x) { return from_dims(layout_of(x).shape); }>(
          "shape", "The extent of each dimension.", set_shape_slot),
      attribute<[](self x) { return nb::int_(layout_of(x).rank()); }>("ndim",
                                                                      "The number of dimensions."),
      attribute<[](self x) { return nb::int_(layout_of(x).size()); }>("size",
                                                                      "The number of elements."),
      attribute<class_of>("__class__", nullptr),
      attribute<[](self x) { return nb::bool_(is_inherited(x)); }>("_is_inherited", nullptr),
      attribute<[](self x) { return nb::bool_(is_scalar(x)); }>("_is_scalar", nullptr),
      attribute<[](self x) { return nb::bool_(bare_value(x) || to_array(x).writable); }>(
          "_is_writable", nullptr),
      attribute<[](self x) { return from_dims(layout_of(x).strides); }>("_strides", nullptr),
      PyGetSetDef{}};
  return all.data();
}

PyObject* first_method(PyObject* self, PyObject*) {
  return as_slot([self] { return from_number(first_of(self)); });
}

} // namespace

void bind_array(nb::module_& module) {
  const auto number = [numbers = nb::module_::import_("numbers")](const char* name) {
    return nb::object(numbers.attr(name)).release().ptr();
  };
  number_classes = {nullptr, number("Integral"), number("Integral"), number("Real"),
                    number("Complex")};
  static std::array methods{PyMethodDef{"_first", first_method, METH_NOARGS, nullptr},
                            PyMethodDef{}};
  static std::array members{
      PyMemberDef{"__weaklistoffset__", T_PYSSIZET, sizeof(PyObject), READONLY, nullptr},
      PyMemberDef{}};
  static char help[] = "An array on the CPU or a GPU. `asarray`, `zeros` and their like make one.";
  std::vector<PyType_Slot> slots{
      {Py_tp_doc, help},
      {Py_tp_getset, attributes()},
      {Py_tp_methods, methods.data()},
      {Py_tp_members, members.data()},
      slot(Py_tp_dealloc, destroy_array),
      slot(Py_tp_iter, iterator_slot),
      slot(Py_bf_getbuffer, buffer_slot),
      slot(Py_nb_bool, truth_slot),
      slot(Py_nb_index, index_slot),
      slot(Py_nb_int, converted_slot<PyNumber_Long>),
      slot(Py_nb_float, converted_slot<PyNumber_Float>),
      slot(Py_sq_length, length_slot),
      slot(Py_sq_item, item_slot),
      slot(Py_mp_subscript, subscript_slot),
      slot(Py_mp_ass_subscript, assign_subscript_slot),
  };
  add_operators(slots);
  slots.push_back({0, nullptr});
  PyType_Spec spec{"quiesce.array.Array", sizeof(array_object), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots.data()};
  PyObject* const made = PyType_FromSpec(&spec);
  if (!made) throw nb::python_error();
  array_class = reinterpret_cast<PyTypeObject*>(made);
  module.attr("Array") = nb::handle(made);
}

} // namespace quiesce::python
