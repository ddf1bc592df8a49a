// The memory that the program allocates on a device. It shares the device's budget with the pool
// that holds the data of tasks.
//
// The driver is called on the program's thread, and never under the mutex: an allocation then costs
// no hand-over to the executor, and holds up no launch. A block takes its bytes of the budget
// before it is allocated, and keeps them, in the cache too, until the driver has it back.
#include "base/process/exit_flag.hpp"
#include "engine/device/device_set.hpp"
#include "engine/graph/context.hpp"

#include <thread>

namespace quiesce::detail {
namespace {

/// Needs the mutex.
void return_to_budget(device_memory& device, std::size_t bytes, allocation_kind kind) noexcept {
  if (kind == allocation_kind::host) return;
  device.pool.put_back(bytes);
  device.oversubscription.remove(bytes, kind == allocation_kind::shared);
}

} // namespace

void* device_set::allocate(int memory_node, std::size_t bytes, allocation_kind kind,
                           bool last_resort) {
  device_memory& device = memory.on(memory_node);
  allocation_cache& cache = device.freed_allocations;
  if (void* const cached = cache.take(bytes, kind)) return cached;
  std::unique_lock lock(mutex);
  // The device's streams need memory too, so they come first.
  if (kind != allocation_kind::host) executor_at(memory_node).open(lock);
  open_backend(memory_node); // It throws if the device is lost or closed.
  lock.unlock();
  if (cache.is_overfull()) trim_cache(memory_node);
  if (void* const fresh = allocate_from_driver(memory_node, bytes, kind, last_resort)) return fresh;

  for (;;) {
    free_blocks(memory_node, cache.take_all());
    if (kind == allocation_kind::host)
      return allocate_from_driver(memory_node, bytes, kind, last_resort);
    lock.lock();
    const std::vector<void*> arenas = device.pool.take_empty_arenas();
    device.arenas_taken += arenas.size();
    lock.unlock();
    for (void* const arena : arenas) device.addressable->free(arena, allocation_kind::device);
    const std::uint64_t arenas_before = device.arenas_freed += arenas.size();
    const std::uint64_t freed_before = cache.freed_count();
    void* const fresh = allocate_from_driver(memory_node, bytes, kind, last_resort);
    // What other threads have freed meanwhile, or are giving back now, may be what was in the way.
    const bool worth_retrying = cache.device_bytes() > 0 || cache.freed_count() != freed_before ||
                                device.arenas_taken != arenas_before;
    if (fresh || !last_resort || !worth_retrying) return fresh;
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

void* device_set::allocate_from_driver(int memory_node, std::size_t bytes, allocation_kind kind,
                                       bool last_resort) {
  device_memory& device = memory.on(memory_node);
  if (kind == allocation_kind::host) return device.addressable->allocate(bytes, kind);
  const std::size_t free_now = device.addressable->free_bytes();
  {
    const std::lock_guard lock(mutex);
    if (bytes > device.oversubscription.room(free_now) ||
        !device.pool.set_aside(bytes, last_resort))
      return nullptr;
    device.oversubscription.add(bytes, kind == allocation_kind::shared);
  }
  const auto undo = [&] {
    const std::lock_guard lock(mutex);
    return_to_budget(device, bytes, kind);
  };
  try {
    if (void* const first = device.addressable->allocate(bytes, kind)) return first;
  } catch (...) {
    undo();
    throw;
  }
  undo();
  return nullptr;
}

bool device_set::deallocate(int memory_node, const allocated_block& block) noexcept {
  allocation_cache& cache = memory.on(memory_node).freed_allocations;
  const bool has_surplus = cache.put(block);
  // After `put`, so that either this call or `close_allocations` finds the block.
  if (!caches_closed_) return has_surplus;
  if (!exiting()) free_blocks(memory_node, cache.take_all());
  return false;
}

void device_set::trim_cache(int memory_node) {
  {
    const std::lock_guard lock(mutex);
    if (executor_at(memory_node).stopping()) return; // At exit the driver may have gone.
  }
  free_blocks(memory_node, memory.on(memory_node).freed_allocations.take_surplus());
}

void device_set::free_blocks(int memory_node, std::span<const allocated_block> blocks) noexcept {
  device_memory& device = memory.on(memory_node);
  for (const allocated_block& each : blocks) {
    device.addressable->free(each.first, each.kind);
    // Together, so that a task which is short of room either has these bytes or waits for them.
    const std::lock_guard lock(mutex);
    return_to_budget(device, each.bytes, each.kind);
    device.freed_allocations.note_freed(each);
  }
}

void device_set::close_allocations() noexcept {
  if (!has_executors_ || exiting()) return;
  caches_closed_ = true;
  for (const auto& each : executors_) {
    const int memory_node = each->identity().index;
    free_blocks(memory_node, memory.on(memory_node).freed_allocations.take_all());
  }
}

} // namespace quiesce::detail
