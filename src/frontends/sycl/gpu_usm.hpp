// One GPU's USM, which is the runtime's allocations. SYCL adds two rules: an allocation that finds
// no room waits for earlier calls of `sycl::free`, and large freed blocks go back to the driver
// once the GPU's pending commands have ended, since that waits for the whole GPU.
#pragma once

#include "frontends/sycl/gpu_device.hpp"

#include <quiesce/runtime.hpp>

#include <atomic>

namespace sycl::detail {

/// Any thread may call any member.
class gpu_usm {
public:
  gpu_usm(const gpu_device& owner, quiesce::runtime& runtime, const quiesce::device& place) noexcept
      : owner_(owner), runtime_(runtime), place_(place) {}

  /// Empty if there is no room, even once the runtime has evicted the buffers.
  quiesce::allocation allocate(std::size_t bytes, usm::alloc kind);
  void release(quiesce::allocation memory) noexcept;
  /// The device and shared memory that has not been released, although it may have been freed.
  std::size_t bytes_held() const noexcept { return bytes_held_; }

private:
  quiesce::allocation allocate_or_throw(std::size_t bytes, quiesce::allocation_kind kind);

  const gpu_device& owner_;
  quiesce::runtime& runtime_;
  const quiesce::device& place_;
  std::atomic<std::size_t> bytes_held_{0};
  std::atomic<bool> trim_is_due_{false};
};

} // namespace sycl::detail
