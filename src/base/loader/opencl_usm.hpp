// The functions of cl_intel_unified_shared_memory, which each driver has for itself.
#pragma once

#include "base/loader/opencl_api.hpp"

#include <CL/cl_ext.h>

namespace quiesce::opencl {

/// For a device that has the extension. Throws `device_error` if its driver lacks one after all.
struct usm_api {
  explicit usm_api(cl_device_id device)
      : platform(property<cl_platform_id>(device, CL_DEVICE_PLATFORM)) {}

  template <class Pointer> Pointer find(const char* name) const {
    void* const found = api().clGetExtensionFunctionAddressForPlatform(platform, name);
    if (!found) throw device_error(std::string("the OpenCL driver has no function ") + name);
    return reinterpret_cast<Pointer>(found);
  }

  cl_platform_id platform;
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define QUIESCE_FROM_DRIVER(function)                                                              \
  decltype(&::function) function = find<decltype(&::function)>(#function)
  QUIESCE_FROM_DRIVER(clHostMemAllocINTEL);
  QUIESCE_FROM_DRIVER(clDeviceMemAllocINTEL);
  QUIESCE_FROM_DRIVER(clSharedMemAllocINTEL);
  QUIESCE_FROM_DRIVER(clMemFreeINTEL);
  QUIESCE_FROM_DRIVER(clGetMemAllocInfoINTEL);
  QUIESCE_FROM_DRIVER(clEnqueueMemFillINTEL);
  QUIESCE_FROM_DRIVER(clEnqueueMemcpyINTEL);
  QUIESCE_FROM_DRIVER(clSetKernelArgMemPointerINTEL);
#undef QUIESCE_FROM_DRIVER
  // NOLINTEND(bugprone-macro-parentheses)
};

inline bool has_usm(cl_device_id device) {
  return has_extension(device, "cl_intel_unified_shared_memory");
}

} // namespace quiesce::opencl
