#include "array/cuda/driver.hpp"

#include "array/cuda/gpu.hpp"

#include <fmt/core.h>

namespace quiesce::arrays::gpu {
namespace {

CUdevice device_at(int ordinal) {
  CUdevice found = 0;
  driver().check(driver().cuDeviceGet(&found, ordinal), "find the device");
  return found;
}

/// Makes a GPU's primary context current for a while. The context is never released: arrays keep
/// their runtime, which holds it too, until the process ends.
class context_scope {
public:
  explicit context_scope(int ordinal) {
    CUcontext context = nullptr;
    driver().check(driver().cuDevicePrimaryCtxRetain(&context, device_at(ordinal)),
                   "open the device");
    driver().check(driver().cuCtxPushCurrent(context), "open the device");
  }
  context_scope(const context_scope&) = delete;
  ~context_scope() { driver().cuCtxPopCurrent(nullptr); }
};

} // namespace

void driver_functions::check(CUresult result, const char* what) const {
  if (result == CUDA_SUCCESS) return;
  const char* reason = nullptr;
  cuGetErrorString(result, &reason);
  throw device_error(fmt::format("CUDA could not {}: {}", what, reason ? reason : "unknown error"));
}

const driver_functions& driver() {
  static const auto* const functions = new driver_functions; // Exit still needs it.
  return *functions;
}

int architecture_of(int ordinal) {
  const auto ask = [device = device_at(ordinal)](CUdevice_attribute which) {
    int value = 0;
    driver().check(driver().cuDeviceGetAttribute(&value, which, device), "describe the device");
    return value;
  };
  return (10 * ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) +
         ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

void order_streams(const device& place, CUstream_st* earlier, CUstream_st* later) {
  if (earlier == later) return;
  const context_scope current(ordinal_of(place));
  CUevent point = nullptr;
  driver().check(driver().cuEventCreate(&point, CU_EVENT_DISABLE_TIMING), "make an event");
  const std::unique_ptr<CUevent_st, decltype(driver().cuEventDestroy)> owned(
      point, driver().cuEventDestroy);
  driver().check(driver().cuEventRecord(point, earlier), "mark a stream");
  driver().check(driver().cuStreamWaitEvent(later, point, 0), "have a stream wait");
}

} // namespace quiesce::arrays::gpu
