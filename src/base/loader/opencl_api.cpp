#include "base/loader/opencl_api.hpp"

#include "base/text/text.hpp"

#include <fmt/format.h>

namespace quiesce::opencl {

const loader_api& api() {
  static const auto* const loaded = new loader_api; // Never destroyed: exit still needs it.
  return *loaded;
}

std::string name_of(cl_int result) {
#define QUIESCE_NAME(code)                                                                         \
  case code: return #code
  switch (result) {
    QUIESCE_NAME(CL_DEVICE_NOT_AVAILABLE);
    QUIESCE_NAME(CL_COMPILER_NOT_AVAILABLE);
    QUIESCE_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    QUIESCE_NAME(CL_OUT_OF_RESOURCES);
    QUIESCE_NAME(CL_OUT_OF_HOST_MEMORY);
    QUIESCE_NAME(CL_PROFILING_INFO_NOT_AVAILABLE);
    QUIESCE_NAME(CL_BUILD_PROGRAM_FAILURE);
    QUIESCE_NAME(CL_MAP_FAILURE);
    QUIESCE_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    QUIESCE_NAME(CL_INVALID_VALUE);
    QUIESCE_NAME(CL_INVALID_DEVICE);
    QUIESCE_NAME(CL_INVALID_CONTEXT);
    QUIESCE_NAME(CL_INVALID_COMMAND_QUEUE);
    QUIESCE_NAME(CL_INVALID_MEM_OBJECT);
    QUIESCE_NAME(CL_INVALID_BUILD_OPTIONS);
    QUIESCE_NAME(CL_INVALID_PROGRAM_EXECUTABLE);
    QUIESCE_NAME(CL_INVALID_KERNEL_NAME);
    QUIESCE_NAME(CL_INVALID_ARG_VALUE);
    QUIESCE_NAME(CL_INVALID_ARG_SIZE);
    QUIESCE_NAME(CL_INVALID_KERNEL_ARGS);
    QUIESCE_NAME(CL_INVALID_WORK_GROUP_SIZE);
    QUIESCE_NAME(CL_INVALID_WORK_ITEM_SIZE);
    QUIESCE_NAME(CL_INVALID_EVENT_WAIT_LIST);
    QUIESCE_NAME(CL_INVALID_EVENT);
    QUIESCE_NAME(CL_INVALID_OPERATION);
    QUIESCE_NAME(CL_INVALID_BUFFER_SIZE);
    QUIESCE_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
  default: return fmt::format("OpenCL error {}", result);
  }
#undef QUIESCE_NAME
}

void fail(cl_int result, const char* doing) {
  throw device_error(fmt::format("{} while {}", name_of(result), doing));
}

std::string text_property(cl_device_id device, cl_device_info name) {
  const auto query = [=](auto... rest) { return api().clGetDeviceInfo(device, name, rest...); };
  return detail::trimmed(text_from(query, "examining the device"));
}

bool has_extension(cl_device_id device, const std::string& name) {
  return (' ' + text_property(device, CL_DEVICE_EXTENSIONS) + ' ').find(' ' + name + ' ') !=
         std::string::npos;
}

bool means_no_room(cl_int result) noexcept {
  return result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_RESOURCES ||
         result == CL_OUT_OF_HOST_MEMORY || result == CL_INVALID_BUFFER_SIZE;
}

bool has_finished(cl_event command) {
  constexpr const char* doing = "running its work";
  cl_int status = CL_QUEUED;
  check(api().clGetEventInfo(command, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                             nullptr),
        doing);
  if (status > CL_COMPLETE) return false;
  check(status, doing);
  // Asking for the status is not a synchronisation point. This is, and returns at once.
  check(api().clWaitForEvents(1, &command), doing);
  return true;
}

} // namespace quiesce::opencl
