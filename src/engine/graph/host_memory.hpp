// Host storage for data that the runtime owns, and the page-locking of host memory.
//
// Locking pages costs about as much as one copy through a staging buffer. So a large block is
// locked on its second trip to or from a device, and locked blocks are pooled when their data goes.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

namespace quiesce::detail {

class backend;

struct host_block {
  void* address = nullptr;
  std::size_t size = 0;
  /// Copies to and from devices, counted up to the one that locks it. Under the devices' mutex.
  std::uint8_t trips = 0;
  /// Whether it came from `allocate_node`.
  bool is_small = false;
  /// Whether it counts against a `host_budget`.
  bool is_charged = false;
};

/// Physical memory and swap, or the limit of a cgroup or of `ulimit` if that is less.
std::size_t host_memory_size() noexcept;

/// Any thread may call any member.
class host_memory {
public:
  /// A null address if there is no room.
  host_block allocate(std::size_t bytes, std::size_t alignment) noexcept;
  /// Makes no driver call.
  void free(const host_block& block) noexcept;
  /// Counts a copy, and says whether the block should be locked before it.
  static bool count_trip(host_block& block) noexcept;

  /// Returns false if the memory is not locked by this call.
  bool pin(const void* first, std::size_t bytes, backend& locker) noexcept;
  void unpin(const void* first) noexcept;
  bool over_limit() const noexcept { return pooled_bytes_ > pool_limit_; }
  /// Gives back the pooled blocks beyond the pool's limit.
  void trim() noexcept { release_pooled(pool_limit_); }
  /// Unlocks everything. The back ends may then go.
  void close() noexcept;

private:
  const std::size_t pool_limit_ = std::min(std::size_t{1} << 30, host_memory_size() / 8);

  void release_pooled(std::size_t keep) noexcept;

  /// Held across the driver calls that lock and unlock, and guards `lockers_` and `closed_`.
  std::mutex pin_mutex_;
  std::map<const void*, backend*> lockers_;
  bool closed_ = false;

  /// Guards the rest.
  std::mutex pool_mutex_;
  std::multimap<std::size_t, void*> pooled_;
  std::atomic<std::size_t> pooled_bytes_{0};
  bool pooling_ = true;
};

} // namespace quiesce::detail
