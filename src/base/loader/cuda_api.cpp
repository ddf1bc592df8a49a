#include "base/loader/cuda_api.hpp"

#include <fmt/format.h>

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
    const relaxed_capture_scope relaxed;
    CUdevice device = 0;
    check(api().cuDeviceGet(&device, ordinal), "looking the device up");
    check(api().cuDevicePrimaryCtxRetain(&context, device), "making the device's context");
  }
  return context;
}

bool is_captured(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult result = api().cuStreamIsCapturing(stream, &status);
  if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) return true;
  check(result, "looking at a stream");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

// The driver cannot know which kernels use a block, so before it frees one it waits for them all.
// It has no other call that does so and is allowed during a capture.
void wait_for_context() {
  CUdeviceptr block = 0;
  if (api().cuMemAlloc(&block, 1) == CUDA_SUCCESS)
    return check(api().cuMemFree(block), "waiting for the device");
  void* pinned = nullptr;
  check(api().cuMemHostAlloc(&pinned, 1, 0), "waiting for the device");
  check(api().cuMemFreeHost(pinned), "waiting for the device");
}

} // namespace quiesce::cuda
