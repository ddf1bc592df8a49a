// The calls that the compiler's plug-in replaces, once it has inlined all of a kernel. Only the
// pass for SPIR-V sees this.
#pragma once

#include <sycl/detail/spirv/code.hpp>

extern "C" {

/// Starts an entry point, which is known by the name of `anchor`. Its command has so many bytes,
/// and room for so many accessors.
void quiesce_spirv_kernel(void (*anchor)(), const char* spelling, std::size_t bytes,
                          std::size_t alignment, unsigned buffers);

[[gnu::const]] void* quiesce_spirv_pointer(sycl::detail::spirv::parameter which);
[[gnu::const]] unsigned quiesce_spirv_number(sycl::detail::spirv::parameter which);
/// The address for what an accessor holds.
[[gnu::const]] void* quiesce_spirv_buffer(std::uint64_t place);

/// These say that the kernel needs so many bytes of `item_memory` for each item; sub-groups of that
/// size; or something that there is no SPIR-V for, which a literal names.
void quiesce_spirv_item_bytes(unsigned bytes);
void quiesce_spirv_lanes(unsigned lanes);
void quiesce_spirv_lacks(const char* what);

/// Whether it needs sub-groups. Its work-groups then lie flat along x, so that a sub-group has the
/// items that SYCL's linear ids give it.
[[gnu::const]] bool quiesce_spirv_is_flat();

} // extern "C"

namespace sycl::detail::spirv {

template <class T> T* in_buffer(T* place) noexcept {
  return static_cast<T*>(quiesce_spirv_buffer(reinterpret_cast<std::uintptr_t>(place)));
}

} // namespace sycl::detail::spirv
