// Copies and fills on an OpenCL device.
#pragma once

#include "frontends/sycl/opencl/hardware.hpp"

#include <sycl/detail/memory/transfer.hpp>

namespace sycl::detail::opencl {

enum class memory_kind { ordinary, host, device };

/// Shared memory counts as the device's. The device has USM and a context.
memory_kind kind_of_memory(const void* address, const hardware& device);

/// Bytes without gaps: so far into a buffer, or in USM if there is no buffer.
struct device_bytes {
  cl_mem buffer;
  std::size_t offset;
  std::byte* address;
};

/// The two sides are both in buffers, or both not.
void enqueue_copy(const hardware& device, cl_command_queue queue, device_bytes to,
                  device_bytes from, std::size_t bytes);
void enqueue_fill(const hardware& device, cl_command_queue queue, device_bytes to,
                  std::size_t bytes, std::span<const std::byte> pattern);

} // namespace sycl::detail::opencl
