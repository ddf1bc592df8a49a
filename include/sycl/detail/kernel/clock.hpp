// sycl_ext_oneapi_clock: a counter that kernels can read.
#pragma once

#ifdef __SPIRV__
#include <sycl/detail/spirv/markers.hpp>
#endif

#include <chrono>
#include <cstdint>

namespace sycl::ext::oneapi::experimental {

enum class clock_scope { device = 1, work_group, sub_group };

/// It counts nanoseconds, but a GPU's cycles within a work-group or a sub-group.
template <clock_scope Scope = clock_scope::sub_group> std::uint64_t clock() noexcept {
#ifdef __SPIRV__
  quiesce_spirv_lacks("reads a clock");
  return 0;
#elif defined(__SYCL_DEVICE_ONLY__)
  std::uint64_t now = 0;
  if constexpr (Scope == clock_scope::device) { // NOLINT(bugprone-branch-clone)
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } else {
    asm volatile("mov.u64 %0, %%clock64;" : "=l"(now));
  }
  return now;
#else
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  return static_cast<std::uint64_t>(now.count());
#endif
}

} // namespace sycl::ext::oneapi::experimental
