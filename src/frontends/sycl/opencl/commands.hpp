// Turns a command group into a task with an OpenCL body.
#pragma once

#include "frontends/sycl/gpu_device.hpp"
#include "frontends/sycl/opencl/clock.hpp"
#include "frontends/sycl/opencl/hardware.hpp"

namespace sycl::detail::opencl {

/// `usm_bytes` is what the device's allocations hold. `watch` is null unless the command is timed.
quiesce::event submit_command(command_group& group, const hardware& device, std::size_t usm_bytes,
                              std::unique_ptr<device_clock::stopwatch> watch);
/// For a graph.
std::unique_ptr<opencl_command> prepare_command(command_group& group, const hardware& device);

} // namespace sycl::detail::opencl
