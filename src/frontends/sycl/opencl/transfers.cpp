#include "frontends/sycl/opencl/transfers.hpp"

#include <bit>

// NOLINTBEGIN(bugprone-unchecked-optional-access): only a device with USM is given addresses.
namespace sycl::detail::opencl {
namespace {

device_bytes further(device_bytes place, std::size_t bytes) noexcept {
  return {place.buffer, place.offset + bytes, place.buffer ? nullptr : place.address + bytes};
}

/// OpenCL repeats an aligned pattern of up to 128 bytes, if its size is a power of two.
bool can_repeat(device_bytes to, std::size_t pattern_bytes) noexcept {
  const std::size_t start = to.buffer ? to.offset : reinterpret_cast<std::uintptr_t>(to.address);
  return std::has_single_bit(pattern_bytes) && pattern_bytes <= 128 && start % pattern_bytes == 0;
}

void repeat(const hardware& device, cl_command_queue queue, device_bytes to, std::size_t bytes,
            std::span<const std::byte> pattern) {
  check(to.buffer ? api().clEnqueueFillBuffer(queue, to.buffer, pattern.data(), pattern.size(),
                                              to.offset, bytes, 0, nullptr, nullptr)
                  : device.usm->clEnqueueMemFillINTEL(queue, to.address, pattern.data(),
                                                      pattern.size(), bytes, 0, nullptr, nullptr),
        "starting a fill");
}

} // namespace

memory_kind kind_of_memory(const void* address, const hardware& device) {
  cl_unified_shared_memory_type_intel type = CL_MEM_TYPE_UNKNOWN_INTEL;
  // Some drivers refuse an address that is not theirs.
  static_cast<void>(device.usm->clGetMemAllocInfoINTEL(
      device.context(), address, CL_MEM_ALLOC_TYPE_INTEL, sizeof type, &type, nullptr));
  return type == CL_MEM_TYPE_DEVICE_INTEL || type == CL_MEM_TYPE_SHARED_INTEL ? memory_kind::device
         : type == CL_MEM_TYPE_HOST_INTEL ? memory_kind::host
                                          : memory_kind::ordinary;
}

void enqueue_copy(const hardware& device, cl_command_queue queue, device_bytes to,
                  device_bytes from, std::size_t bytes) {
  if (bytes == 0) return;
  check(to.buffer ? more_api().clEnqueueCopyBuffer(queue, from.buffer, to.buffer, from.offset,
                                                   to.offset, bytes, 0, nullptr, nullptr)
                  : device.usm->clEnqueueMemcpyINTEL(queue, CL_FALSE, to.address, from.address,
                                                     bytes, 0, nullptr, nullptr),
        "starting a copy");
}

void enqueue_fill(const hardware& device, cl_command_queue queue, device_bytes to,
                  std::size_t bytes, std::span<const std::byte> pattern) {
  if (bytes == 0) return;
  if (can_repeat(to, pattern.size())) return repeat(device, queue, to, bytes, pattern);
  // The command keeps its pattern until its work has finished.
  check(to.buffer ? api().clEnqueueWriteBuffer(queue, to.buffer, CL_FALSE, to.offset,
                                               pattern.size(), pattern.data(), 0, nullptr, nullptr)
                  : device.usm->clEnqueueMemcpyINTEL(queue, CL_FALSE, to.address, pattern.data(),
                                                     pattern.size(), 0, nullptr, nullptr),
        "starting a fill");
  for (std::size_t done = pattern.size(); done < bytes; done *= 2)
    enqueue_copy(device, queue, further(to, done), to, std::min(done, bytes - done));
}

} // namespace sycl::detail::opencl
// NOLINTEND(bugprone-unchecked-optional-access)
