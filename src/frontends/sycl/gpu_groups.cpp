#include "frontends/sycl/gpu_groups.hpp"

#include "frontends/sycl/errors.hpp"

#include <fmt/format.h>

namespace sycl::detail {

std::vector<relocation> detach_all(command_group& group, const gpu_work& work) {
  std::vector<relocation> relocations;
  if (is_kernel(group)) detach_accessors(group, relocations);
  for (byte_block* const block : {work.to, work.from}) {
    if (!block || !block->in_buffer) continue;
    const auto at = reinterpret_cast<std::byte*>(&block->first) - group.body.bytes().data();
    detach_pointer(group, static_cast<std::size_t>(at), relocations);
  }
  return relocations;
}

std::size_t check_buffers(const command_group& group, const quiesce::device& place) {
  if (group.requirements.size() > UINT16_MAX)
    group.refuse(errc::invalid, fmt::format("has more than {} accessors", UINT16_MAX));
  std::vector<std::pair<std::uintptr_t, std::size_t>> ranges;
  ranges.reserve(group.requirements.size());
  for (const requirement& each : group.requirements) {
    if (each.target->properties.mutex) {
      group.refuse(errc::feature_not_supported, "uses a buffer with use_mutex on a GPU or an "
                                                "OpenCL device, where it cannot hold the mutex");
    }
    const std::span<const std::byte> memory = each.target->memory();
    ranges.emplace_back(reinterpret_cast<std::uintptr_t>(memory.data()), memory.size());
  }
  std::ranges::sort(ranges);
  std::size_t total = 0;
  for (std::uintptr_t covered = 0; const auto& [first, bytes] : ranges) {
    const std::uintptr_t end = std::max(covered, first + bytes);
    total += end - std::max(std::exchange(covered, end), first);
  }
  if (total > place.memory) {
    group.refuse(errc::memory_allocation,
                 fmt::format("needs {} bytes of buffers at once, and {} has {}", total, place.name,
                             place.memory));
  }
  return total;
}

std::vector<flat_constant> flattened(const constant_table& table,
                                     std::uintptr_t (*key_of)(const constant_table::entry&)) {
  std::vector<flat_constant> flat;
  for (auto each = table.entries().rbegin(); each != table.entries().rend(); ++each) {
    const std::size_t at = flat.size();
    const flat_constant head{key_of(*each), each->bytes};
    flat.resize(at + head.length(), head);
    std::memcpy(&flat[at + 1], each->value.get(), each->bytes);
  }
  flat.push_back({});
  return flat;
}

double size_of(const gpu_work& work) noexcept {
  double size = work.to ? static_cast<double>(work.to->size()) : 1;
  for (std::size_t axis = 0; axis < 3; ++axis)
    size *= static_cast<double>(work.extent[axis]) * static_cast<double>(work.items[axis]);
  return size;
}

bool has_to_await_frees(const command_group& group, const quiesce::device& place,
                        std::size_t usm_bytes) {
  // The frees may wait for a running command, and so for what that submits.
  return !group.requirements.empty() && check_buffers(group, place) + usm_bytes > place.memory &&
         running_command::serial() == 0;
}

void keep_error(async_errors& errors, location where) noexcept {
  try {
    translated([] { throw; });
  } catch (...) {
    errors.add(std::current_exception(), where);
  }
}

} // namespace sycl::detail
