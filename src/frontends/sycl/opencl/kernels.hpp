// Builds kernels from their SPIR-V, once for each device.
#pragma once

#include "frontends/sycl/opencl/hardware.hpp"

#include <sycl/detail/spirv/code.hpp>

namespace sycl::detail {

/// Never destroyed. Only the thread that drives the device sets its arguments.
struct spirv::built_kernel {
  const built_kernel* next;
  const opencl::hardware* device;
  const kernel_code* code;
  cl_kernel handle;
  std::size_t most_items;
};

namespace opencl {

/// Why the device cannot run it, as the end of a sentence about the kernel; empty if it can.
std::string obstacle_to(const spirv::entry* kernel, const hardware& device);

/// For one without an obstacle. Throws `quiesce::device_error`, with the driver's log.
const spirv::built_kernel& build(spirv::entry& kernel, const hardware& device);

} // namespace opencl

} // namespace sycl::detail
