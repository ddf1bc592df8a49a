#include "backends/cuda/gpu_memory.hpp"

#include "base/loader/cuda_copy.hpp"

namespace quiesce::cuda {

void* gpu_memory::allocate(std::size_t bytes, allocation_kind kind) {
  const context_scope current(primary_context(ordinal_));
  void* first = nullptr;
  CUresult result = CUDA_SUCCESS;
  if (kind == allocation_kind::host) {
    result =
        api().cuMemHostAlloc(&first, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
  } else {
    CUdeviceptr address = 0;
    result = kind == allocation_kind::shared
                 ? api().cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL)
                 : api().cuMemAlloc(&address, bytes);
    first = from_device_pointer(address);
  }
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
  check(result, "allocating memory");
  return first;
}

void gpu_memory::free(void* address, allocation_kind kind) noexcept {
  const context_scope current(primary_context(ordinal_)); // The allocation has made it.
  kind == allocation_kind::host ? host_deleter{}(address) : device_deleter{}(address);
}

std::size_t gpu_memory::free_bytes() {
  const context_scope current(primary_context(ordinal_));
  std::size_t bytes = 0;
  std::size_t total = 0;
  check(api().cuMemGetInfo(&bytes, &total), "asking for free memory");
  const std::lock_guard lock(mutex_);
  if (!initially_free_) initially_free_ = bytes;
  return bytes;
}

std::size_t gpu_memory::initially_free() {
  const std::size_t now = free_bytes();
  const std::lock_guard lock(mutex_);
  return initially_free_.value_or(now);
}

// Unlike CUDA's per-thread stream, it does not wait for the program's default one.
unique_stream gpu_memory::take_stream() {
  std::unique_lock lock(mutex_);
  if (idle_streams_.empty()) {
    lock.unlock();
    return make_stream();
  }
  unique_stream idle = std::move(idle_streams_.back());
  idle_streams_.pop_back();
  return idle;
}

void gpu_memory::copy(matrix_view<const std::byte> from, matrix_view<std::byte> to) {
  const context_scope current(primary_context(ordinal_));
  unique_stream stream = take_stream();
  copy_columns(to.data(), to.ld(), from.data(), from.ld(), to.rows(), to.columns(), stream.get());
  check(api().cuStreamSynchronize(stream.get()), "copying");
  const std::lock_guard lock(mutex_);
  if (!closed_) idle_streams_.push_back(std::move(stream));
}

void gpu_memory::close() noexcept {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  if (idle_streams_.empty()) return;
  const context_scope current(primary_context(ordinal_)); // A copy has made it.
  idle_streams_.clear();
}

} // namespace quiesce::cuda
