// Memory for other libraries and from them, by DLPack and NumPy's array interface.
#include "frontends/array/devices.hpp"
#include "frontends/array/storage/cuda_streams.hpp"
#include "frontends/array/types/errors.hpp"
#include "frontends/python/bindings.hpp"
#include "frontends/python/dlpack.hpp"
#include "frontends/python/values.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace quiesce::python {
namespace {

using arrays::raw_view;

/// DLPack's code for each of our kinds.
constexpr std::array<std::uint8_t, 5> type_codes{6, 1, 0, 2, 5};

template <class Record> struct exported {
  Record record{};
  raw_view view;
};

/// Its deleter needs no GIL.
template <class Record> nb::object make_capsule(const raw_view& source, std::uint64_t flags) {
  auto made = std::make_unique<exported<Record>>(exported<Record>{{}, source});
  raw_view& view = made->view;
  for (std::int64_t& stride : view.strides) stride /= size_of(view.type);
  const bool on_gpu = arrays::is_gpu(*view.place);
  Record& record = made->record;
  record.contents = {view.size() == 0 ? nullptr : view.first,
                     on_gpu ? dlpack::device_type::cuda : dlpack::device_type::cpu,
                     view.place->ordinal,
                     static_cast<std::int32_t>(view.rank()),
                     type_codes[static_cast<std::size_t>(kind_of(view.type))],
                     static_cast<std::uint8_t>(8 * size_of(view.type)),
                     1,
                     view.shape.data(),
                     view.strides.data(),
                     0};
  record.context = made.get();
  record.deleter = [](Record* self) { delete static_cast<exported<Record>*>(self->context); };
  if constexpr (std::is_same_v<Record, dlpack::versioned>) {
    record.major = 1;
    record.flags = flags;
  }
  nb::object capsule = nb::steal(PyCapsule_New(&record, Record::name, [](PyObject* self) {
    if (PyCapsule_IsValid(self, Record::name) == 0) return; // A consumer has taken it over.
    auto* const unused = static_cast<Record*>(PyCapsule_GetPointer(self, Record::name));
    unused->deleter(unused);
  }));
  if (!capsule.is_valid()) throw nb::python_error();
  static_cast<void>(made.release()); // NOLINT(bugprone-unused-return-value): the capsule has it.
  return capsule;
}

arrays::dtype dtype_of_tensor(const dlpack::tensor& from) {
  const auto family = std::ranges::find(type_codes, from.type_code) - type_codes.begin();
  const auto type = find_dtype(static_cast<arrays::kind>(family), from.bits / 8);
  if (type && from.lanes == 1 && from.bits % 8 == 0) return *type;
  throw nb::buffer_error(fmt::format("quiesce.array has no dtype for DLPack's type {} of {} bits",
                                     from.type_code, from.bits)
                             .c_str());
}

const device& device_of_tensor(const dlpack::tensor& from) {
  switch (from.device) {
  case dlpack::device_type::cpu:
  case dlpack::device_type::cuda_host: return arrays::find_device("cpu");
  case dlpack::device_type::cuda:
  case dlpack::device_type::cuda_managed:
    return arrays::find_device(fmt::format("cuda:{}", from.device_id));
  }
  throw nb::buffer_error("the memory is neither the host's nor a CUDA device's");
}

template <class Record>
arrays::array take_capsule(nb::handle capsule, const arrays::foreign_stream& stream) {
  auto* const record = static_cast<Record*>(PyCapsule_GetPointer(capsule.ptr(), Record::name));
  raw_view view;
  if constexpr (std::is_same_v<Record, dlpack::versioned>) {
    if (record->major != 1) throw nb::buffer_error("only version 1 of DLPack is known");
    view.writable = (record->flags & Record::read_only) == 0;
  }
  const dlpack::tensor& from = record->contents;
  view.type = dtype_of_tensor(from);
  view.place = &device_of_tensor(from);
  view.first = static_cast<std::byte*>(from.data) + from.byte_offset;
  std::copy_n(from.shape, from.rank, std::back_inserter(view.shape));
  view.strides = arrays::row_major(view.shape, view.type).strides;
  for (std::size_t d = 0; d < view.rank() && from.strides; ++d)
    view.strides[d] = from.strides[d] * size_of(view.type);
  if (!is_aligned(view)) throw nb::buffer_error("the elements are not aligned in memory");
  PyCapsule_SetName(capsule.ptr(), Record::used_name);
  // The producer's deleter may need the GIL.
  view.keep_alive = {record, [](Record* held) {
                       if (held->deleter) release_later([held] { held->deleter(held); });
                     }};
  return adopt(view, stream);
}

arrays::foreign_stream to_foreign_stream(std::uintptr_t handle, nb::handle owner) {
  return {to_stream(handle), owner.is_none() ? nullptr : hold(nb::borrow(owner))};
}

py_array from_capsule(nb::handle capsule, std::uintptr_t handle, nb::handle owner) {
  const arrays::foreign_stream stream = to_foreign_stream(handle, owner);
  return enter([&] {
    if (PyCapsule_IsValid(capsule.ptr(), dlpack::versioned::name) != 0)
      return take_capsule<dlpack::versioned>(capsule, stream);
    if (PyCapsule_IsValid(capsule.ptr(), dlpack::unversioned::name) != 0)
      return take_capsule<dlpack::unversioned>(capsule, stream);
    throw arrays::type_error("__dlpack__ gave no unused DLPack capsule");
  });
}

nb::dict interface_of(const raw_view& view) {
  const std::string type =
      fmt::format("={}{}", "buifc"[static_cast<int>(kind_of(view.type))], size_of(view.type));
  nb::dict info;
  info["version"] = 3;
  info["typestr"] = type.c_str();
  info["shape"] = from_dims(view.shape);
  info["strides"] = from_dims(view.strides);
  info["data"] = nb::make_tuple(reinterpret_cast<std::uintptr_t>(view.first), !view.writable);
  return info;
}

} // namespace

void bind_exchange(nb::module_& module) {
  nb::class_<raw_view>(module, "Memory", nb::is_final())
      .def_ro("writable", &raw_view::writable)
      .def_prop_ro("__array_interface__", interface_of)
      .def("capsule",
           [](const raw_view& view, bool has_version, bool is_copy) {
             using dlpack::versioned;
             const std::uint64_t flags =
                 (view.writable ? 0 : versioned::read_only) | (is_copy ? versioned::is_copied : 0);
             return has_version ? make_capsule<versioned>(view, flags)
                                : make_capsule<dlpack::unversioned>(view, flags);
           })
      .def("order_streams",
           [](const raw_view& view, std::uintptr_t earlier, std::uintptr_t later) {
             arrays::gpu::order_streams(*view.place, to_stream(earlier), to_stream(later));
           })
      .def("wait_for_all_streams", [](const raw_view& view) {
        arrays::blocking([&view] { arrays::gpu::wait_for_all_streams(*view.place); });
      });
  module.def(
      "lend",
      [](const py_array& x, std::uintptr_t stream, nb::handle owner) {
        return enter([&] { return lend(x, to_foreign_stream(stream, owner)); });
      },
      nb::arg(), nb::arg(), nb::arg().none() = nb::none());
  module.def("from_capsule", from_capsule, nb::arg(), nb::arg() = 0, nb::arg().none() = nb::none());
}

} // namespace quiesce::python
