// A function of the package's, with its shortcut and what to call if it refuses its arguments. A
// wrapper in Python would take as long as many of the functions do.
#include "frontends/python/bindings.hpp"
#include "frontends/python/errors.hpp"
#include "frontends/python/operators.hpp"
#include "frontends/python/shortcuts.hpp"

#include <nanobind/stl/string_view.h>
#include <structmember.h>

namespace quiesce::python {
namespace {

/// Each lives as long as the package, so the collector need not know of it.
struct guarded_function {
  PyObject base;
  vectorcallfunc call;
  PyObject* attributes;
  PyObject* weak_references;
  PyObject* function;
  /// It may be null.
  shortcut quick;
  /// Unless it is None, it gets the `TypeError`, and then the same arguments.
  PyObject* instead;
  /// Unless it is None, it takes the calls whose first argument is not our array.
  PyObject* others;
};

constinit PyTypeObject* guarded_class = nullptr;

PyObject* call_guarded(PyObject* object, PyObject* const* given, std::size_t count,
                       PyObject* keywords) {
  const auto& self = *reinterpret_cast<guarded_function*>(object);
  const auto call = [=](PyObject* function) {
    return never_unwound([=] { return PyObject_Vectorcall(function, given, count, keywords); });
  };
  if (self.quick && !keywords && PyVectorcall_NARGS(count) > 0) {
    PyObject* const result =
        as_slot([&] { return self.quick({given, std::size_t(PyVectorcall_NARGS(count))}); });
    if (result || PyErr_Occurred()) return result;
  }
  const bool is_other =
      self.others != Py_None && PyVectorcall_NARGS(count) > 0 && !is_array(given[0]);
  if (is_other) return call(self.others);
  PyObject* const result = call(self.function);
  if (result || self.instead == Py_None || PyErr_ExceptionMatches(PyExc_TypeError) == 0)
    return result;
  const nb::python_error refusal;
  const nb::object bound = nb::steal(PyMethod_New(self.instead, refusal.value().ptr()));
  return bound.is_valid() ? call(bound.ptr()) : nullptr;
}

/// As a function does, it becomes a method in a class. `help` knows a function by that.
PyObject* bind_to_instance(PyObject* self, PyObject* instance, PyObject*) {
  return !instance || instance == Py_None ? Py_NewRef(self) : PyMethod_New(self, instance);
}

PyObject* name_for_pickle(PyObject* self, PyObject*) {
  return PyObject_GetAttrString(self, "__name__");
}

PyObject* describe_guarded(PyObject* self) {
  const nb::object name = nb::steal(name_for_pickle(self, nullptr));
  return name.is_valid() ? PyUnicode_FromFormat("<function %S>", name.ptr()) : nullptr;
}

void destroy_guarded(PyObject* object) {
  const auto& self = *reinterpret_cast<guarded_function*>(object);
  if (self.weak_references) PyObject_ClearWeakRefs(object);
  for (PyObject* const each : {self.attributes, self.function, self.instead, self.others})
    Py_XDECREF(each);
  PyObject_Free(object);
  Py_DECREF(guarded_class);
}

nb::object make_guarded(std::string_view name, nb::handle function, nb::handle instead,
                        nb::handle others) {
  nb::object made = nb::steal(PyType_GenericAlloc(guarded_class, 0));
  if (!made.is_valid()) throw nb::python_error();
  auto& self = *reinterpret_cast<guarded_function*>(made.ptr());
  self.call = call_guarded;
  self.quick = find_shortcut(name);
  self.function = function.inc_ref().ptr();
  self.instead = instead.inc_ref().ptr();
  self.others = others.inc_ref().ptr();
  return made;
}

} // namespace

void bind_guarded(nb::module_& module) {
  const auto offset = [](const char* name, Py_ssize_t bytes) {
    return PyMemberDef{name, T_PYSSIZET, bytes, READONLY, nullptr};
  };
  static std::array members{
      offset("__vectorcalloffset__", offsetof(guarded_function, call)),
      offset("__dictoffset__", offsetof(guarded_function, attributes)),
      offset("__weaklistoffset__", offsetof(guarded_function, weak_references)), PyMemberDef{}};
  static std::array methods{PyMethodDef{"__reduce__", name_for_pickle, METH_NOARGS, nullptr},
                            PyMethodDef{}};
  static std::array attributes{
      PyGetSetDef{"__dict__", PyObject_GenericGetDict, nullptr, nullptr, nullptr}, PyGetSetDef{}};
  std::array slots{
      PyType_Slot{Py_tp_members, members.data()},   PyType_Slot{Py_tp_methods, methods.data()},
      PyType_Slot{Py_tp_getset, attributes.data()}, slot(Py_tp_call, PyVectorcall_Call),
      slot(Py_tp_descr_get, bind_to_instance),      slot(Py_tp_repr, describe_guarded),
      slot(Py_tp_dealloc, destroy_guarded),         PyType_Slot{}};
  PyType_Spec spec{"quiesce.array.function", sizeof(guarded_function), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION |
                       Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_IMMUTABLETYPE |
                       Py_TPFLAGS_METHOD_DESCRIPTOR,
                   slots.data()};
  guarded_class = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
  if (!guarded_class) throw nb::python_error();
  define(module, "guarded", make_guarded);
  define(
      module, "has_shortcut",
      +[](std::string_view name) { return find_shortcut(name) != nullptr; });
}

} // namespace quiesce::python
