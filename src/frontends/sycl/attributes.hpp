// Compares what a kernel's attributes require with what a device has.
#pragma once

#include <sycl/detail/kernel/attributes.hpp>
#include <sycl/detail/runtime/device.hpp>

#include <string>

namespace sycl::detail {

/// Completes "the kernel ..." with what the device lacks; empty if it lacks nothing.
std::string unmet_requirement(const kernel_attributes& required, const device& on);

} // namespace sycl::detail
