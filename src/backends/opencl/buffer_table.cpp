#include "backends/opencl/buffer_table.hpp"

namespace quiesce::opencl {
namespace {

constexpr std::size_t arena_alignment = 4096;

std::uintptr_t number_of(const void* address) noexcept {
  return reinterpret_cast<std::uintptr_t>(address);
}

} // namespace

void* buffer_table::allocate(std::size_t bytes) {
  void* const arena = reinterpret_cast<void*>(next_address_); // NOLINT(performance-no-int-to-ptr)
  next_address_ += (bytes / arena_alignment + 1) * arena_alignment;
  const std::lock_guard lock(mutex_);
  arenas_.emplace(arena, bytes);
  arena_bytes_ += bytes;
  return arena;
}

void buffer_table::free(void* arena) noexcept {
  {
    const std::lock_guard lock(mutex_);
    arena_bytes_ -= arenas_.extract(arena).mapped();
  }
  shrink_to(arena_bytes_);
}

bool buffer_table::commit(void* first, std::size_t bytes) {
  if (bytes > device_.largest_buffer) return false;
  std::unique_lock lock(mutex_);
  std::unique_ptr<block> found;
  if (auto spare = spare_.extract(bytes)) {
    found = std::move(spare.mapped());
  } else {
    lock.unlock();
    shrink_to(arena_bytes_ - bytes);
    found = make_block(bytes);
    if (!found) {
      const std::size_t before = held_bytes_;
      shrink_to(0);
      if (held_bytes_ < before) found = make_block(bytes);
      if (!found) return false;
    }
    held_bytes_ += bytes;
    lock.lock();
  }
  in_use_.emplace(number_of(first), std::move(found));
  return true;
}

void buffer_table::decommit(void* first) noexcept {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<block> freed = std::move(in_use_.extract(number_of(first)).mapped());
  const std::size_t size = freed->size;
  spare_.emplace(size, std::move(freed));
}

buffer_table::position buffer_table::locate(const void* address) {
  const std::lock_guard lock(mutex_);
  const auto& [first, holder] = *std::prev(in_use_.upper_bound(number_of(address)));
  return {*holder, number_of(address) - first};
}

std::unique_ptr<block> buffer_table::make_block(std::size_t bytes) {
  auto made = std::make_unique<block>();
  made->size = bytes;
  cl_int result = CL_SUCCESS;
  cl_mem buffer =
      api().clCreateBuffer(device_.context(), CL_MEM_READ_WRITE, bytes, nullptr, &result);
  made->buffer.reset(buffer);
  // Drivers find the memory only when a command needs it. This one does, so that a refusal comes
  // now, while the engine can still evict something.
  cl_event event = nullptr;
  if (result == CL_SUCCESS) {
    result = api().clEnqueueMigrateMemObjects(
        queue_.get(), 1, &buffer, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, nullptr, &event);
  }
  if (means_no_room(result)) return nullptr;
  check(result, "allocating memory");
  unique_event placed(event);
  check(api().clFlush(queue_.get()), "allocating memory");
  made->upload = std::make_shared<command>();
  made->upload->enqueued(std::move(placed));
  return made;
}

void buffer_table::shrink_to(std::size_t bytes) noexcept {
  while (held_bytes_ > bytes) {
    std::unique_lock lock(mutex_);
    if (spare_.empty()) return;
    const auto largest = spare_.extract(std::prev(spare_.end()));
    lock.unlock();
    held_bytes_ -= largest.key();
  }
}

} // namespace quiesce::opencl
