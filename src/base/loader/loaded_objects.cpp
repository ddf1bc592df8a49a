#include "base/loader/loaded_objects.hpp"

#include <link.h>

#include <algorithm>
#include <span>

namespace quiesce::detail {
namespace {

address_range memory_of(const dl_phdr_info& object) noexcept {
  address_range all{UINTPTR_MAX, 0};
  for (const auto& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    const std::uintptr_t start = object.dlpi_addr + segment.p_vaddr;
    all = {std::min(all.low, start), std::max<std::uintptr_t>(all.high, start + segment.p_memsz)};
  }
  return all.high == 0 ? address_range{} : all;
}

/// The program comes first. It stops when `visit` returns true.
template <class Visit> void visit_objects(Visit visit) {
  dl_iterate_phdr([](dl_phdr_info* object, std::size_t,
                     void* state) { return (*static_cast<Visit*>(state))(*object) ? 1 : 0; },
                  &visit);
}

} // namespace

loaded_object main_program() {
  loaded_object found;
  visit_objects([&found](const dl_phdr_info& object) {
    found.memory = memory_of(object);
    return true;
  });
  return found;
}

std::optional<loaded_object> object_holding(const void* address) {
  std::optional<loaded_object> found;
  visit_objects([&](const dl_phdr_info& object) {
    const address_range memory = memory_of(object);
    if (memory.contains(address)) found = {object.dlpi_name, memory};
    return found.has_value();
  });
  return found;
}

std::vector<std::string> libraries_named(std::string_view text) {
  std::vector<std::string> paths;
  visit_objects([&](const dl_phdr_info& object) {
    if (std::string_view(object.dlpi_name).find(text) != std::string_view::npos)
      paths.emplace_back(object.dlpi_name);
    return false;
  });
  return paths;
}

} // namespace quiesce::detail
