// Saves and restores arrays.
#include "frontends/array/fusion.hpp"
#include "frontends/array/transfer.hpp"
#include "frontends/python/bindings.hpp"
#include "frontends/python/values.hpp"

#include <quiesce/checkpoint.hpp>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace quiesce::python {
namespace {

using named_arrays = std::vector<std::pair<std::string, py_array>>;

/// `x` is all of its storage, in row-major order.
checkpoint_item item_of(const std::string& name, const arrays::array& x) {
  return {name,
          x.store->bytes(),
          {std::string(arrays::all_dtypes[std::size_t(x.type)].name),
           {x.shape.begin(), x.shape.end()}}};
}

event save_arrays(const nb::bytes& folder, const named_arrays& all) {
  return enter([&] {
    std::vector<checkpoint_item> items;
    for (const auto& [name, x] : all) {
      force(*x.store);
      const bool is_plain =
          x.is_whole() && x.is_row_major() && !x.store->is_shared() && !x.store->has_foreign_bytes;
      items.push_back(item_of(name, is_plain ? arrays::array(x) : snapshot(x, x.type)));
    }
    arrays::global_state& state = arrays::globals();
    const event saved =
        save(state.rt, std::string(folder.c_str(), folder.size()), items, arrays::caller);
    // The error becomes this task's own, so that it is raised once, as any task's is.
    return state.rt.task()
        .name("save")
        .in(state.tasks)
        .after(saved)
        .always()
        .run([saved] { saved.wait(); }, arrays::caller);
  });
}

/// A structure becomes a last dimension of bytes.
arrays::array allocate_for(const std::string& name, checkpoint_entry entry) {
  if (entry.type.starts_with('r'))
    entry.shape.push_back(std::stoul(std::exchange(entry.type, "uint8").substr(1)) / 8);
  const auto* const type =
      std::ranges::find(arrays::all_dtypes, entry.type, &arrays::dtype_info::name);
  if (type == arrays::all_dtypes.end())
    throw checkpoint_error("\"" + name + "\" has elements of type " + entry.type +
                           ", which no array has");
  arrays::dims shape;
  for (const std::size_t extent : entry.shape) shape.push_back(static_cast<std::int64_t>(extent));
  const auto number = static_cast<arrays::dtype>(type - arrays::all_dtypes.begin());
  return allocate(row_major(std::move(shape), number), arrays::globals().rt.cpu());
}

std::optional<named_arrays> restore_arrays(const nb::bytes& folder) {
  const std::filesystem::path path = std::string(folder.c_str(), folder.size());
  return enter([&]() -> std::optional<named_arrays> {
    runtime& rt = arrays::globals().rt;
    std::optional<checkpoint_contents> contents;
    arrays::blocking([&] { contents = list_checkpoint(rt, path, arrays::caller); });
    if (!contents) return std::nullopt;
    named_arrays all;
    std::vector<checkpoint_item> items;
    for (const auto& [name, entry] : *contents) {
      const arrays::array& x = all.emplace_back(name, py_array{allocate_for(name, entry)}).second;
      x.store->written = true;
      x.store->has_foreign_bytes = x.type == arrays::dtype::boolean;
      items.emplace_back(name, x.store->bytes(), entry);
    }
    arrays::blocking([&] { restore(rt, path, items, arrays::caller); });
    return all;
  });
}

} // namespace

void bind_checkpoints(nb::module_& module) {
  module.def("save", save_arrays);
  module.def("restore", restore_arrays);
}

} // namespace quiesce::python
