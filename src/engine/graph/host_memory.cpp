#include "engine/graph/host_memory.hpp"

#include "base/host/limits.hpp"
#include "base/sync/spin_lock.hpp"
#include "engine/graph/node_pool.hpp"
#include "engine/interfaces/backend.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace quiesce::detail {
namespace {

/// Blocks from this size up take whole pages, so that locking one touches no neighbour.
constexpr std::size_t lockable_size = std::size_t{256} * 1024;
constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::uint8_t locking_trip = 2;

} // namespace

std::size_t host_memory_size() noexcept {
  static const std::size_t size = host::memory_limit();
  return size;
}

host_block host_memory::allocate(std::size_t bytes, std::size_t alignment) noexcept {
  // Some machines grow their memory on demand, so the size at start-up only rules out the absurd.
  if (bytes / 16 > host_memory_size()) return {};
  host_block block{nullptr, std::max<std::size_t>(bytes, 1)};
  alignment = std::max(alignment, cache_line);
  if (bytes <= largest_pooled && alignment == cache_line) {
    try {
      block.address = allocate_node(block.size);
      block.is_small = true;
      return block;
    } catch (const std::bad_alloc&) {
      return {};
    }
  }
  if (bytes >= lockable_size) {
    const auto page = static_cast<std::size_t>(getpagesize());
    block.size = (bytes + page - 1) / page * page;
    const std::lock_guard lock(pool_mutex_);
    if (const auto found = pooled_.find(block.size); found != pooled_.end() && alignment <= page) {
      block.address = found->second;
      block.trips = locking_trip;
      pooled_bytes_ -= block.size;
      pooled_.erase(found);
      return block;
    }
    alignment = std::max(alignment, bytes >= 2 * huge_page ? huge_page : page);
  }
  // Whole cache lines, so that cores which work on two small data do not disturb one another.
  const std::size_t padded = (block.size + cache_line - 1) / cache_line * cache_line;
  if (posix_memalign(&block.address, alignment, padded) != 0) {
    release_pooled(0);
    if (posix_memalign(&block.address, alignment, padded) != 0) return {};
  }
  if (alignment == huge_page) madvise(block.address, block.size, MADV_HUGEPAGE);
  return block;
}

void host_memory::free(const host_block& block) noexcept {
  if (block.trips == locking_trip) {
    const std::lock_guard lock(pool_mutex_);
    if (pooling_) {
      pooled_.emplace(block.size, block.address);
      pooled_bytes_ += block.size;
      return;
    }
  }
  block.is_small ? free_node(block.address, block.size) : std::free(block.address);
}

bool host_memory::count_trip(host_block& block) noexcept {
  if (block.size < lockable_size || block.trips == locking_trip) return false;
  return ++block.trips == locking_trip;
}

bool host_memory::pin(const void* first, std::size_t bytes, backend& locker) noexcept {
  const std::lock_guard lock(pin_mutex_);
  if (closed_ || lockers_.contains(first) || !locker.pin(first, bytes)) return false;
  lockers_.emplace(first, &locker);
  return true;
}

void host_memory::unpin(const void* first) noexcept {
  const std::lock_guard lock(pin_mutex_);
  if (auto entry = lockers_.extract(first)) entry.mapped()->unpin(first);
}

void host_memory::release_pooled(std::size_t keep) noexcept {
  std::unique_lock lock(pool_mutex_);
  while (pooled_bytes_ > keep) {
    const auto largest = pooled_.extract(std::prev(pooled_.end()));
    pooled_bytes_ -= largest.key();
    lock.unlock();
    unpin(largest.mapped());
    std::free(largest.mapped());
    lock.lock();
  }
}

void host_memory::close() noexcept {
  {
    const std::lock_guard lock(pin_mutex_);
    closed_ = true;
    for (const auto& [first, locker] : lockers_) locker->unpin(first);
    lockers_.clear();
  }
  {
    const std::lock_guard lock(pool_mutex_);
    pooling_ = false;
  }
  release_pooled(0);
}

} // namespace quiesce::detail
