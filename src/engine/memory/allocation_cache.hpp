// The allocations that the program has freed on one device, kept for reuse. Giving one back to the
// driver waits for the whole device, and getting a new one is slow.
//
// Each is a driver allocation of its own, and is reused only for the same size and kind. Inside one
// of the pool's arenas, a small block that can never move would keep the whole arena from going
// back to the driver.
#pragma once

#include <quiesce/allocation.hpp>

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

namespace quiesce::detail {

struct allocated_block {
  void* first;
  /// A multiple of the alignment.
  std::size_t bytes;
  allocation_kind kind;
};

/// Any thread may call any member. It has a lock of its own, taken after the devices' mutex, so
/// that a hit does not wait for an executor. It makes no driver call.
class allocation_cache {
public:
  /// It is meant to keep blocks up to the first size, and up to the second in all.
  static constexpr std::size_t largest_kept = std::size_t{64} << 20;
  static constexpr std::size_t most_kept = std::size_t{256} << 20;

  /// Null if there is none.
  void* take(std::size_t bytes, allocation_kind kind);
  /// It takes any block. True if that is beyond what it is meant to keep.
  bool put(const allocated_block& block);
  bool is_overfull();
  /// The bytes of device and shared memory in it, or on their way from it to the driver.
  std::size_t device_bytes() const noexcept { return device_bytes_; }

  /// These give blocks up, for the caller to free. It then calls `note_freed` for each.
  std::vector<allocated_block> take_surplus() { return take_beyond(most_kept); }
  std::vector<allocated_block> take_all() { return take_beyond(0); }
  void note_freed(const allocated_block& block) noexcept {
    if (block.kind == allocation_kind::host) return;
    ++freed_count_;
    device_bytes_ -= block.bytes;
  }
  /// How many blocks of device and shared memory have gone back to the driver.
  std::uint64_t freed_count() const noexcept { return freed_count_; }

private:
  std::vector<allocated_block> take_beyond(std::size_t kept_bytes);

  std::mutex mutex_;
  std::multimap<std::pair<allocation_kind, std::size_t>, void*> blocks_;
  std::size_t bytes_ = 0;
  std::atomic<std::size_t> device_bytes_{0};
  std::atomic<std::uint64_t> freed_count_{0};
};

} // namespace quiesce::detail
