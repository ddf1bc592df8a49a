// The class Array. Its operators are slots of the type, which spares each a lookup and a dispatch;
// quiesce/array/_methods.py adds the methods whose speed matters less.
#include "frontends/array/transfer.hpp"
#include "frontends/array/types/errors.hpp"
#include "frontends/python/bindings.hpp"
#include "frontends/python/errors.hpp"
#include "frontends/python/importing.hpp"
#include "frontends/python/scalars.hpp"
#include "frontends/python/subscripts.hpp"

#include <nanobind/stl/string.h>

namespace quiesce::python {
namespace {

using arrays::op;

[[noreturn]] void refuse_operand(nb::handle operand) {
  throw arrays::type_error("an operand cannot be a " + type_name_of(operand) +
                           "; asarray makes an array");
}

/// Python would compare a list or a fraction with an array as objects, and would multiply a list by
/// repeating it. From NumPy 2.5 on its arrays are sequences too, but they have their own operators.
nb::object decline(nb::handle operand) {
  const bool is_list = PyType_HasFeature(Py_TYPE(operand.ptr()), Py_TPFLAGS_SEQUENCE) != 0 &&
                       !nb::hasattr(operand, "__array_ufunc__");
  if (is_list || nb::hasattr(operand, "as_integer_ratio")) refuse_operand(operand);
  return nb::borrow(Py_NotImplemented);
}

PyObject* apply_operator(op code, std::initializer_list<PyObject*> objects) noexcept {
  return as_slot([&] {
    const operand_list operands(objects, "_operator_operand");
    if (operands.unsupported()) return decline(operands.unsupported());
    return nb::cast(as_scalar(enter([&] { return apply(code, operands.inputs()); })));
  });
}

PyObject* apply_operator_in_place(op code, PyObject* self, PyObject* other) noexcept {
  if (const py_array* const x = as_array(self); x && x->is_scalar)
    return apply_operator(code, {self, other});
  return as_slot([&] {
    const operand_list operands(std::array{self, other}, "_operand");
    // If this declined, Python would bind the name to a new object, and views would miss the
    // update.
    if (operands.unsupported()) refuse_operand(operands.unsupported());
    enter([&] { apply_in_place(code, to_array(self), operands.inputs()[1]); });
    return nb::borrow(self);
  });
}

template <op Code> PyObject* unary_slot(PyObject* self) { return apply_operator(Code, {self}); }
template <op Code> PyObject* binary_slot(PyObject* a, PyObject* b) {
  return apply_operator(Code, {a, b});
}
template <op Code> PyObject* in_place_slot(PyObject* self, PyObject* other) {
  return apply_operator_in_place(Code, self, other);
}
template <PyObject* Slot(PyObject*, PyObject*)>
PyObject* without_modulus(PyObject* a, PyObject* b, PyObject* modulus) {
  return modulus == Py_None ? Slot(a, b) : Py_NewRef(Py_NotImplemented);
}

PyObject* compare_slot(PyObject* a, PyObject* b, int relation) {
  static_assert(Py_LT == 0 && Py_LE == 1 && Py_EQ == 2 && Py_NE == 3 && Py_GT == 4 && Py_GE == 5);
  constexpr std::array codes{op::less,      op::less_equal, op::equal,
                             op::not_equal, op::greater,    op::greater_equal};
  // No element equals None or a string, and Python would give one answer for the whole array.
  if ((relation == Py_EQ || relation == Py_NE) && (b == Py_None || PyUnicode_Check(b))) {
    return as_slot([&] {
      const arrays::number answer = *to_number(relation == Py_NE ? Py_True : Py_False);
      const std::array<arrays::input, 3> inputs{to_array(a), answer, answer};
      return nb::cast(as_scalar(enter([&] { return arrays::apply(op::where, inputs); })));
    });
  }
  PyObject* const result = apply_operator(codes[static_cast<std::size_t>(relation)], {a, b});
  if (result != Py_NotImplemented || !offers_host_memory(b)) return result;
  // If the other array declined too, Python would compare the two as objects.
  Py_DECREF(result);
  return as_slot([&] { return call_method(a, "_compare_in_numpy", b, nb::int_(relation).ptr()); });
}

PyObject* subscript_slot(PyObject* self, PyObject* key) {
  return as_slot([&]() -> nb::object {
    const py_array& x = to_array(self);
    std::optional<arrays::array> view = basic_view(x, key);
    if (!view) return call_method(self, "_get_by_arrays", key);
    if (view->rank() > 0 || has_ellipsis(key))
      return nb::cast(py_array(detached(x, std::move(*view))));
    // As in NumPy, an element is a copy, so that `x[0], x[1] = x[1], x[0]` swaps.
    return nb::cast(as_scalar(enter([&] { return convert(*view, view->type); })));
  });
}

/// Without this slot, libraries such as pandas take an array for a single number.
PyObject* item_slot(PyObject* self, Py_ssize_t position) {
  const nb::object key = nb::steal(PyLong_FromSsize_t(position));
  return key.is_valid() ? subscript_slot(self, key.ptr()) : nullptr;
}

bool is_inherited(const py_array& x) {
  try {
    x.store->check_process();
    return false;
  } catch (const usage_error&) {
    return true;
  }
}

/// NumPy checks that a scalar fits the signed integer that it is assigned to, and converts all else
/// blindly. If one of our scalars might not fit, this waits for it.
std::optional<arrays::number> scalar_to_check(nb::handle value, arrays::dtype target) {
  if (kind_of(target) != arrays::kind::signed_integer) return {};
  const py_array* const ours = as_array(value);
  if (!ours) return from_numpy_scalar(value);
  if (!ours->is_scalar || promote(target, ours->type) == target) return {};
  return enter([&] { return first_element(*ours); });
}

void assign_subscript(nb::handle self, nb::handle key, nb::handle value) {
  if (!value) throw arrays::value_error("cannot delete array elements");
  const py_array& x = to_array(self);
  if (const auto view = basic_view(x, key)) {
    if (const auto scalar = scalar_to_check(value, x.type))
      return enter([&] { assign(*view, *scalar); });
    const operand_list operands(std::array{self.ptr(), value.ptr()}, nullptr);
    if (!operands.unsupported()) return enter([&] { assign(*view, operands.inputs()[1]); });
  }
  // The method writes through views, which a scalar would not give it.
  const nb::object target = x.is_scalar ? nb::cast(as_scalar(x, false)) : nb::borrow(self);
  call_method(target.ptr(), "_set_by_arrays", key.ptr(), value.ptr());
}

int assign_subscript_slot(PyObject* self, PyObject* key, PyObject* value) {
  try {
    assign_subscript(self, key, value);
    return 0;
  } catch (...) {
    raise_current();
    return -1;
  }
}

template <class Function> PyType_Slot slot(int which, Function* function) {
  return {which, reinterpret_cast<void*>(function)};
}

template <op Code> void add_arithmetic(std::vector<PyType_Slot>& slots, int plain, int in_place) {
  slots.push_back(slot(plain, binary_slot<Code>));
  slots.push_back(slot(in_place, in_place_slot<Code>));
}

std::vector<PyType_Slot> array_slots() {
  std::vector<PyType_Slot> slots{
      slot(Py_nb_absolute, unary_slot<op::abs>),
      slot(Py_nb_invert, unary_slot<op::bitwise_invert>),
      slot(Py_nb_negative, unary_slot<op::negative>),
      slot(Py_nb_positive, unary_slot<op::positive>),
      slot(Py_nb_power, without_modulus<binary_slot<op::pow>>),
      slot(Py_nb_inplace_power, without_modulus<in_place_slot<op::pow>>),
      slot(Py_tp_richcompare, compare_slot),
      slot(Py_sq_item, item_slot),
      slot(Py_mp_subscript, subscript_slot),
      slot(Py_mp_ass_subscript, assign_subscript_slot),
  };
  add_arithmetic<op::add>(slots, Py_nb_add, Py_nb_inplace_add);
  add_arithmetic<op::subtract>(slots, Py_nb_subtract, Py_nb_inplace_subtract);
  add_arithmetic<op::multiply>(slots, Py_nb_multiply, Py_nb_inplace_multiply);
  add_arithmetic<op::divide>(slots, Py_nb_true_divide, Py_nb_inplace_true_divide);
  add_arithmetic<op::floor_divide>(slots, Py_nb_floor_divide, Py_nb_inplace_floor_divide);
  add_arithmetic<op::remainder>(slots, Py_nb_remainder, Py_nb_inplace_remainder);
  add_arithmetic<op::bitwise_and>(slots, Py_nb_and, Py_nb_inplace_and);
  add_arithmetic<op::bitwise_or>(slots, Py_nb_or, Py_nb_inplace_or);
  add_arithmetic<op::bitwise_xor>(slots, Py_nb_xor, Py_nb_inplace_xor);
  add_arithmetic<op::bitwise_left_shift>(slots, Py_nb_lshift, Py_nb_inplace_lshift);
  add_arithmetic<op::bitwise_right_shift>(slots, Py_nb_rshift, Py_nb_inplace_rshift);
  slots.push_back({0, nullptr});
  return slots;
}

} // namespace

void bind_array(nb::module_& module) {
  const std::vector<PyType_Slot> slots = array_slots();
  nb::class_<py_array>(module, "Array", nb::is_final(), nb::is_weak_referenceable(),
                       nb::type_slots(slots.data()),
                       "An array on the CPU or a GPU. `asarray`, `zeros` and their like make one.")
      .def_prop_ro(
          "dtype", [](const py_array& x) { return from_dtype(x.type); },
          "The type of the elements.")
      .def_prop_ro(
          "device", [](const py_array& x) { return x.place().name; },
          "Where it lives, such as 'cpu' or 'cuda:0'.")
      .def_prop_ro(
          "shape", [](const py_array& x) { return from_dims(x.shape); },
          "The extent of each dimension.")
      .def_prop_ro(
          "ndim", [](const py_array& x) { return x.rank(); }, "The number of dimensions.")
      .def_prop_ro(
          "size", [](const py_array& x) { return x.size(); }, "The number of elements.")
      .def_prop_ro("_is_inherited", is_inherited)
      .def_ro("_is_scalar", &py_array::is_scalar)
      .def_prop_ro("_strides", [](const py_array& x) { return from_dims(x.strides); })
      .def("_first", [](const py_array& x) {
        if (x.size() == 0) throw arrays::value_error("an empty array has no elements");
        return from_number(enter([&] { return first_element(x); }));
      });
}

} // namespace quiesce::python
