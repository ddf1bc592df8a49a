// The loader's functions that SYCL needs beyond the shared ones.
#pragma once

#include "base/loader/opencl_usm.hpp"

namespace sycl::detail::opencl {

using quiesce::opencl::api, quiesce::opencl::check, quiesce::opencl::has_extension,
    quiesce::opencl::property, quiesce::opencl::text_property;
using quiesce::opencl::unique_buffer, quiesce::opencl::unique_event, quiesce::opencl::unique_queue;

struct sycl_loader_api {
  quiesce::detail::shared_library library{"libOpenCL.so.1"};

  QUIESCE_IMPORT(library, clGetContextInfo);
  QUIESCE_IMPORT(library, clGetCommandQueueInfo);
  QUIESCE_IMPORT(library, clRetainCommandQueue);
  QUIESCE_IMPORT(library, clGetMemObjectInfo);
  QUIESCE_IMPORT(library, clRetainMemObject);
  QUIESCE_IMPORT(library, clCreateSubBuffer);
  QUIESCE_IMPORT(library, clEnqueueCopyBuffer);
  QUIESCE_IMPORT(library, clRetainKernel);
  QUIESCE_IMPORT(library, clCreateUserEvent);
  QUIESCE_IMPORT(library, clSetUserEventStatus);
  QUIESCE_IMPORT(library, clSetEventCallback);

  // From OpenCL 2, which our headers hide.
  using program_maker = cl_program(cl_context, const void*, std::size_t, cl_int*);
  program_maker* program_with_il = library.find<program_maker>("clCreateProgramWithIL");
  using info_setter = cl_int(cl_kernel, cl_uint, std::size_t, const void*);
  info_setter* set_execution_info = library.find<info_setter>("clSetKernelExecInfo");
};

inline const sycl_loader_api& more_api() {
  static const auto* const loaded = new sycl_loader_api; // Exit still needs it.
  return *loaded;
}

/// What a `clGet...Info` function says of an object.
template <class T, class Query, class... Subjects> T ask(Query query, Subjects... subjects) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers.
  check(query(subjects..., sizeof value, static_cast<void*>(&value), nullptr), "asking OpenCL");
  return value;
}

/// An event that ends with all that is in the queue now.
inline unique_event marker_in(cl_command_queue queue) {
  cl_event event = nullptr;
  check(api().clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event), "marking a queue");
  return unique_event(event);
}

} // namespace sycl::detail::opencl
