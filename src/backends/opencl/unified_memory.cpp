#include "backends/opencl/unified_memory.hpp"

namespace quiesce::opencl {

const usm_api& unified_memory::driver() {
  const std::lock_guard lock(mutex_);
  if (!driver_) driver_.emplace(device_.id);
  return *driver_;
}

void unified_memory::set_table(buffer_table* table) noexcept {
  const std::lock_guard lock(mutex_);
  table_ = table;
}

void* unified_memory::allocate(std::size_t bytes, allocation_kind kind) {
  if (bytes > device_.largest_buffer) return nullptr;
  const usm_api& usm = driver();
  cl_int result = CL_SUCCESS;
  // No driver has to align to more than its widest vector, so each block is aligned here.
  const std::size_t room = bytes + allocation::alignment;
  cl_context context = device_.context();
  void* const block =
      kind == allocation_kind::host ? usm.clHostMemAllocINTEL(context, nullptr, room, 0, &result)
      : kind == allocation_kind::shared
          ? usm.clSharedMemAllocINTEL(context, device_.id, nullptr, room, 0, &result)
          : usm.clDeviceMemAllocINTEL(context, device_.id, nullptr, room, 0, &result);
  if (means_no_room(result)) return nullptr;
  check(result, "allocating memory");
  void* first = block;
  std::size_t left = room;
  std::align(allocation::alignment, bytes, first, left);
  const std::lock_guard lock(mutex_);
  blocks_.emplace(first, block);
  return first;
}

void unified_memory::free(void* address, allocation_kind /*kind*/) noexcept {
  std::unique_lock lock(mutex_);
  const auto found = blocks_.extract(address);
  if (!found) return table_ ? table_->free(address) : void();
  lock.unlock();
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `allocate` has set it.
  driver_->clMemFreeINTEL(device_.context(), found.mapped());
}

void unified_memory::copy(matrix_view<const std::byte> from, matrix_view<std::byte> to) {
  const usm_api& usm = driver();
  const unique_queue queue = device_.make_queue();
  cl_int result = CL_SUCCESS;
  for (std::size_t column = 0; column < to.columns() && result == CL_SUCCESS; ++column) {
    result = usm.clEnqueueMemcpyINTEL(queue.get(), CL_FALSE, to.data() + (column * to.ld()),
                                      from.data() + (column * from.ld()), to.rows(), 0, nullptr,
                                      nullptr);
  }
  check(api().clFinish(queue.get()), "copying memory");
  check(result, "starting a copy");
}

} // namespace quiesce::opencl
