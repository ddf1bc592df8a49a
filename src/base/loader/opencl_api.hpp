// The OpenCL loader, opened on first use, and owners for its objects. Nothing after 1.2 is called.
#pragma once

#include "base/loader/shared_library.hpp"

#include <CL/cl.h>

#include <memory>

namespace quiesce::opencl {

struct loader_api {
  detail::shared_library library{"libOpenCL.so.1"};

  QUIESCE_IMPORT(library, clGetPlatformIDs);
  QUIESCE_IMPORT(library, clGetPlatformInfo);
  QUIESCE_IMPORT(library, clGetDeviceIDs);
  QUIESCE_IMPORT(library, clGetDeviceInfo);
  QUIESCE_IMPORT(library, clGetExtensionFunctionAddressForPlatform);
  QUIESCE_IMPORT(library, clCreateContext);
  QUIESCE_IMPORT(library, clRetainContext);
  QUIESCE_IMPORT(library, clCreateCommandQueue);
  QUIESCE_IMPORT(library, clReleaseCommandQueue);
  QUIESCE_IMPORT(library, clFlush);
  QUIESCE_IMPORT(library, clFinish);
  QUIESCE_IMPORT(library, clCreateBuffer);
  QUIESCE_IMPORT(library, clReleaseMemObject);
  QUIESCE_IMPORT(library, clEnqueueMigrateMemObjects);
  QUIESCE_IMPORT(library, clEnqueueReadBuffer);
  QUIESCE_IMPORT(library, clEnqueueWriteBuffer);
  QUIESCE_IMPORT(library, clEnqueueReadBufferRect);
  QUIESCE_IMPORT(library, clEnqueueWriteBufferRect);
  QUIESCE_IMPORT(library, clEnqueueFillBuffer);
  QUIESCE_IMPORT(library, clEnqueueMapBuffer);
  QUIESCE_IMPORT(library, clEnqueueUnmapMemObject);
  QUIESCE_IMPORT(library, clEnqueueMarkerWithWaitList);
  QUIESCE_IMPORT(library, clEnqueueBarrierWithWaitList);
  QUIESCE_IMPORT(library, clGetEventInfo);
  QUIESCE_IMPORT(library, clGetEventProfilingInfo);
  QUIESCE_IMPORT(library, clWaitForEvents);
  QUIESCE_IMPORT(library, clRetainEvent);
  QUIESCE_IMPORT(library, clReleaseEvent);
  QUIESCE_IMPORT(library, clCreateProgramWithSource);
  QUIESCE_IMPORT(library, clBuildProgram);
  QUIESCE_IMPORT(library, clGetProgramBuildInfo);
  QUIESCE_IMPORT(library, clReleaseProgram);
  QUIESCE_IMPORT(library, clCreateKernel);
  QUIESCE_IMPORT(library, clGetKernelInfo);
  QUIESCE_IMPORT(library, clGetKernelArgInfo);
  QUIESCE_IMPORT(library, clGetKernelWorkGroupInfo);
  QUIESCE_IMPORT(library, clSetKernelArg);
  QUIESCE_IMPORT(library, clEnqueueNDRangeKernel);
  QUIESCE_IMPORT(library, clReleaseKernel);
};

/// Throws `device_error` if there is no loader.
const loader_api& api();

/// Such as `CL_OUT_OF_RESOURCES`.
std::string name_of(cl_int result);
[[noreturn]] void fail(cl_int result, const char* doing);

/// Throws `device_error`, which says what we were `doing`.
inline void check(cl_int result, const char* doing) {
  if (result != CL_SUCCESS) fail(result, doing);
}

/// The text that `query(size, value, &size)` gives, in the manner of the `clGet...Info` calls.
template <class Query> std::string text_from(Query query, const char* doing) {
  std::size_t size = 0;
  check(query(0, nullptr, &size), doing);
  std::string text(size + 1, '\0');
  check(query(size, text.data(), nullptr), doing);
  text.resize(text.find('\0'));
  return text;
}

template <class T> T property(cl_device_id device, cl_device_info name) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers.
  check(api().clGetDeviceInfo(device, name, sizeof value, static_cast<void*>(&value), nullptr),
        "examining the device");
  return value;
}

std::string text_property(cl_device_id device, cl_device_info name);
bool has_extension(cl_device_id device, const std::string& name);
/// Whether an allocation has failed only for want of memory.
bool means_no_room(cl_int result) noexcept;

struct releaser {
  void operator()(cl_command_queue queue) const noexcept { api().clReleaseCommandQueue(queue); }
  void operator()(cl_mem buffer) const noexcept { api().clReleaseMemObject(buffer); }
  void operator()(cl_event event) const noexcept { api().clReleaseEvent(event); }
  void operator()(cl_program program) const noexcept { api().clReleaseProgram(program); }
  void operator()(cl_kernel kernel) const noexcept { api().clReleaseKernel(kernel); }
};

using unique_queue = std::unique_ptr<_cl_command_queue, releaser>;
using unique_buffer = std::unique_ptr<_cl_mem, releaser>;
using unique_event = std::unique_ptr<_cl_event, releaser>;
using unique_program = std::unique_ptr<_cl_program, releaser>;
using unique_kernel = std::unique_ptr<_cl_kernel, releaser>;

/// Never blocks. Throws `device_error` if the command has failed.
bool has_finished(cl_event command);

} // namespace quiesce::opencl
