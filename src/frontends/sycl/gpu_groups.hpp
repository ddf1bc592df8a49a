// Readies a command group for a device with memory of its own, whether CUDA or OpenCL drives that.
#pragma once

#include "frontends/sycl/command_task.hpp"

namespace sycl::detail {

/// A pointer among a command's bytes that is into a buffer. Until the command is launched, when the
/// buffer's place on the GPU is known, it holds only its offset.
struct relocation {
  std::uint16_t at;
  std::uint16_t requirement;
};

/// Notes the pointer at that place if it is into a required buffer, and makes it an offset.
template <class List> void detach_pointer(command_group& group, std::size_t at, List& all) {
  std::byte* const place = &group.body.bytes()[at];
  const std::byte* pointer = nullptr;
  std::memcpy(static_cast<void*>(&pointer), place, sizeof(pointer));
  // A sub-buffer that comes with its parent is reached through the parent.
  const requirement* best = nullptr;
  for (const requirement& each : group.requirements) {
    if (each.target->has_address(pointer) &&
        (!best || each.target->memory().size() > best->target->memory().size())) {
      best = &each;
    }
  }
  if (!best) return;
  const std::ptrdiff_t offset = pointer - best->target->memory().data();
  std::memcpy(place, &offset, sizeof(offset));
  all.push_back({static_cast<std::uint16_t>(at),
                 static_cast<std::uint16_t>(best - group.requirements.data())});
}

template <class List> void detach_accessors(command_group& group, List& all) {
  if (group.requirements.empty()) return;
  for_each_mark(group.body.bytes(), [&](std::size_t at, accessor_mark mark) {
    if (at >= sizeof(void*) &&
        (mark.is(accessor_mark::bound) || mark.is(accessor_mark::placeholder)))
      detach_pointer(group, at - sizeof(void*), all);
  });
}

/// Those of its accessors and of its copy or fill.
std::vector<relocation> detach_all(command_group& group, const gpu_work& work);

inline bool is_kernel(const command_group& group) noexcept {
  return group.kind == command_kind::basic_kernel || group.kind == command_kind::group_kernel;
}

/// The runtime would fail a task whose data can never fit, but the commands after it would go on.
/// Returns the bytes that the buffers take.
std::size_t check_buffers(const command_group& group, const quiesce::device& place);
/// Checks the buffers. True if they do not fit beside the USM, and earlier calls of `sycl::free`
/// may yet make room.
bool has_to_await_frees(const command_group& group, const quiesce::device& place,
                        std::size_t usm_bytes);

/// As a kernel reads it. `key_of` gives what an entry goes by on the device.
std::vector<flat_constant> flattened(const constant_table& table,
                                     std::uintptr_t (*key_of)(const constant_table::entry&));

/// The runtime learns how long commands of one name take for each unit of this.
double size_of(const gpu_work& work) noexcept;

/// Within a `catch`: what a body throws is an asynchronous error, and fails no task.
void keep_error(async_errors& errors, location where) noexcept;

} // namespace sycl::detail
