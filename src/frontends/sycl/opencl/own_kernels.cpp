#include "frontends/sycl/opencl/own_kernels.hpp"

#include "frontends/sycl/opencl/api.hpp"

#include <fmt/format.h>

namespace sycl::detail::opencl {
namespace {

cl_int set_argument(cl_kernel kernel, cl_uint index, const opencl_argument& given,
                    opencl_handles& device) {
  using enum opencl_argument::form;
  if (given.is == pointer) {
    if (!quiesce::opencl::has_usm(device.device()))
      fail(errc::kernel_argument, "a kernel is given a pointer on a device without USM");
    return quiesce::opencl::usm_api(device.device())
        .clSetKernelArgMemPointerINTEL(kernel, index, given.memory.data());
  }
  if (given.is == buffer) {
    cl_mem handle = device.buffer(given.memory);
    return api().clSetKernelArg(kernel, index, sizeof(cl_mem), static_cast<const void*>(&handle));
  }
  return given.is == local
             ? api().clSetKernelArg(kernel, index, given.local_bytes, nullptr)
             : api().clSetKernelArg(kernel, index, given.bytes.size(), given.bytes.data());
}

} // namespace

void enqueue_own_kernel(const opencl_launch& launch, opencl_handles& device) {
  cl_kernel kernel = launch.kernel->handle.get();
  const opencl_arguments& given = *launch.arguments;
  if (given.size() != launch.kernel->parameters ||
      std::ranges::count(given, opencl_argument::form::unset, &opencl_argument::is) > 0) {
    throw exception(errc::kernel_argument,
                    fmt::format("an OpenCL kernel has {} parameters, and each needs set_arg",
                                launch.kernel->parameters));
  }
  for (cl_uint index = 0; index < given.size(); ++index) {
    check(set_argument(kernel, index, given[index], device),
          fmt::format("setting argument {} of an OpenCL kernel", index).c_str());
  }
  if (std::ranges::count(launch.global, 0) > 0) return;
  check(api().clEnqueueNDRangeKernel(
            device.queue(), kernel, launch.dimensions, launch.offset.data(), launch.global.data(),
            launch.local[0] == 0 ? nullptr : launch.local.data(), 0, nullptr, nullptr),
        "launching an OpenCL kernel");
}

} // namespace sycl::detail::opencl
