#include "loader/cuda_api.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>

namespace quiesce::cuda {

const driver_api& api() {
  static const auto* const loaded = new driver_api; // Never destroyed: exit still needs it.
  return *loaded;
}

void fail(CUresult result, const char* doing) {
  const char* name = nullptr;
  const char* text = nullptr;
  api().cuGetErrorName(result, &name);
  api().cuGetErrorString(result, &text);
  throw device_error(fmt::format("{} ({}) while {}", text ? text : "an unknown error",
                                 name ? name : std::to_string(result), doing));
}

CUcontext primary_context(int ordinal) {
  static auto* const mutex = new std::mutex;
  static auto* const contexts = new std::map<int, CUcontext>;
  const std::lock_guard lock(*mutex);
  CUcontext& context = (*contexts)[ordinal];
  if (!context) {
    CUdevice device = 0;
    check(api().cuDeviceGet(&device, ordinal), "looking the device up");
    check(api().cuDevicePrimaryCtxRetain(&context, device), "making the device's context");
  }
  return context;
}

} // namespace quiesce::cuda
