#include "backends/cuda/pointers.hpp"

#include "base/loader/cuda_api.hpp"

#include <fmt/format.h>

#include <array>
#include <optional>

namespace quiesce::cuda {
namespace {

/// The number of the page-locked range that holds `address`, or 0.
unsigned long long pinned_range(const void* address) noexcept {
  unsigned type = 0;
  unsigned long long buffer = 0;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_BUFFER_ID};
  std::array<void*, 2> results{&type, &buffer};
  const CUresult result = api().cuPointerGetAttributes(2, attributes.data(), results.data(),
                                                       to_device_pointer(address));
  return result == CUDA_SUCCESS && type == CU_MEMORYTYPE_HOST ? buffer + 1 : 0;
}

/// An allocation, or a whole reservation of virtual addresses, however that is mapped.
struct address_range {
  CUdeviceptr end;
  /// It is from `cudaMalloc`, so a neighbour is there by chance. Pools and virtual memory lack
  /// the attribute that says so.
  bool alone;
};

/// Nothing unless the byte is memory of `device`.
std::optional<address_range> range_at(int device, CUdeviceptr byte) {
  unsigned type = 0;
  int ordinal = -1;
  CUdeviceptr start = 0;
  std::size_t size = 0;
  unsigned legacy = 0;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                        CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE};
  std::array<void*, attributes.size()> results{&type, &ordinal, &start, &size, &legacy};
  if (api().cuPointerGetAttributes(attributes.size(), attributes.data(), results.data(), byte) !=
          CUDA_SUCCESS ||
      type != CU_MEMORYTYPE_DEVICE || ordinal != device || start + size <= byte) {
    return std::nullopt;
  }
  return address_range{start + size, legacy != 0};
}

} // namespace

bool is_direct(const detail::transfer& what) noexcept {
  const char* const first = static_cast<const char*>(what.host);
  const std::size_t extent = ((what.columns - 1) * what.host_pitch) + what.column_bytes;
  const unsigned long long range = pinned_range(first);
  return range != 0 && range == pinned_range(first + extent - 1);
}

void require_device_memory(int ordinal, const void* first, std::size_t bytes) {
  const auto refuse_range = [&](const char* reason) {
    throw usage_error(fmt::format("the {} bytes at {} are borrowed as memory of cuda:{}, but {}",
                                  bytes, first, ordinal, reason));
  };
  const CUdeviceptr last = to_device_pointer(first) + bytes - 1;
  std::optional<address_range> range = range_at(ordinal, to_device_pointer(first));
  if (!range) refuse_range("they are not");
  // A program may grow virtual memory by reserving the addresses that follow.
  while (range && range->end <= last)
    range = range->alone ? std::nullopt : range_at(ordinal, range->end);
  if (!range || !range_at(ordinal, last)) refuse_range("that memory ends before they do");
}

} // namespace quiesce::cuda
