// Owners for the driver's objects. They are made and destroyed with their context current.
#pragma once

#include "base/loader/cuda_api.hpp"

#include <memory>

namespace quiesce::cuda {

struct driver_deleter {
  void operator()(CUstream stream) const noexcept { api().cuStreamDestroy(stream); }
  void operator()(CUevent event) const noexcept { api().cuEventDestroy(event); }
};
struct host_deleter {
  void operator()(void* memory) const noexcept { api().cuMemFreeHost(memory); }
};
struct device_deleter {
  void operator()(void* memory) const noexcept { api().cuMemFree(to_device_pointer(memory)); }
};

using unique_stream = std::unique_ptr<CUstream_st, driver_deleter>;
using unique_event = std::unique_ptr<CUevent_st, driver_deleter>;
using unique_pinned = std::unique_ptr<void, host_deleter>;
using unique_device_memory = std::unique_ptr<void, device_deleter>;

/// It does not synchronise with the default stream.
inline unique_stream make_stream(int priority = 0) {
  CUstream stream = nullptr;
  check(api().cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, priority),
        "making a stream");
  return unique_stream(stream);
}

inline unique_event make_event(unsigned flags) {
  CUevent event = nullptr;
  check(api().cuEventCreate(&event, flags), "making an event");
  return unique_event(event);
}

inline unique_pinned make_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(api().cuMemHostAlloc(&memory, bytes, 0), "allocating pinned host memory");
  return unique_pinned(memory);
}

} // namespace quiesce::cuda
