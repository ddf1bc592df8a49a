// Enqueues the copy of a block whose host memory is page-locked.
#pragma once

#include "base/loader/cuda_api.hpp"
#include "engine/interfaces/backend.hpp"

#include <climits>

namespace quiesce::cuda {

inline void enqueue_copy(const detail::transfer& what, CUstream stream) {
  const bool packed =
      what.host_pitch == what.column_bytes && what.device_pitch == what.column_bytes;
  const CUdeviceptr device = to_device_pointer(what.device);
  // The engines take no pitch of 2 GiB or more.
  if (packed || what.columns == 1 || what.host_pitch > INT_MAX || what.device_pitch > INT_MAX) {
    const std::size_t bytes = packed ? what.bytes() : what.column_bytes;
    for (std::size_t column = 0; column < (packed ? 1 : what.columns); ++column) {
      void* const host = static_cast<char*>(what.host) + (column * what.host_pitch);
      const CUdeviceptr there = device + (column * what.device_pitch);
      check(what.to_device ? api().cuMemcpyHtoDAsync(there, host, bytes, stream)
                           : api().cuMemcpyDtoHAsync(host, there, bytes, stream),
            "starting a copy");
    }
    return;
  }
  CUDA_MEMCPY2D copy{};
  copy.WidthInBytes = what.column_bytes;
  copy.Height = what.columns;
  copy.srcMemoryType = what.to_device ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  copy.dstMemoryType = what.to_device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
  copy.srcHost = copy.dstHost = what.host;
  copy.srcDevice = copy.dstDevice = device;
  copy.srcPitch = what.to_device ? what.host_pitch : what.device_pitch;
  copy.dstPitch = what.to_device ? what.device_pitch : what.host_pitch;
  check(api().cuMemcpy2DAsync(&copy, stream), "starting a copy");
}

} // namespace quiesce::cuda
