// Launches the kernels that the program has built with OpenCL itself.
#pragma once

#include <sycl/detail/queue/opencl_kernels.hpp>

namespace sycl::detail::opencl {

void enqueue_own_kernel(const opencl_launch& launch, opencl_handles& device);

} // namespace sycl::detail::opencl
