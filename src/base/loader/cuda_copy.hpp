// Enqueues copies between any two kinds of memory, which the driver tells apart by their addresses.
// A context is current. With pageable memory on either side, these may block.
#pragma once

#include "base/loader/cuda_api.hpp"

#include <climits>
#include <cstddef>

namespace quiesce::cuda {

inline void copy_bytes(std::byte* to, const std::byte* from, std::size_t bytes, CUstream stream) {
  if (bytes == 0) return;
  check(api().cuMemcpyAsync(to_device_pointer(to), to_device_pointer(from), bytes, stream),
        "starting a copy");
}

/// A pitch is the bytes from one column's start to the next's.
inline void copy_columns(std::byte* to, std::size_t to_pitch, const std::byte* from,
                         std::size_t from_pitch, std::size_t column_bytes, std::size_t columns,
                         CUstream stream) {
  // The copy engines take no pitch of 2 GiB or more.
  if (columns < 2 || to_pitch > INT_MAX || from_pitch > INT_MAX) {
    for (std::size_t j = 0; j < columns; ++j)
      copy_bytes(to + (j * to_pitch), from + (j * from_pitch), column_bytes, stream);
    return;
  }
  CUDA_MEMCPY2D copy{};
  copy.WidthInBytes = column_bytes;
  copy.Height = columns;
  copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  copy.srcDevice = to_device_pointer(from);
  copy.dstDevice = to_device_pointer(to);
  copy.srcPitch = from_pitch;
  copy.dstPitch = to_pitch;
  check(api().cuMemcpy2DAsync(&copy, stream), "starting a copy");
}

} // namespace quiesce::cuda
