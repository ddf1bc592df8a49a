// A bounded work-stealing deque, after Chase and Lev. One owner pushes and pops at the bottom;
// any thread steals at the top. Ownership may pass between threads under a lock.
#pragma once

#include "base/sync/spin_lock.hpp"

#include <array>
#include <atomic>
#include <cstdint>

namespace quiesce::detail {

/// The ends use sequentially consistent operations: the race for the last item needs that, and so
/// does the scheduler's argument that no wake-up is lost. Slots are relaxed, since `bottom_`
/// publishes them and a thief keeps what it read only if it then wins `top_`.
template <class T, std::int64_t Capacity = 256> class work_deque {
public:
  bool empty() const noexcept { return top_.load() >= bottom_.load(); }

  /// Owner only. False if it is full.
  bool push(T* item) noexcept {
    const std::int64_t bottom = bottom_.load(std::memory_order_relaxed); // Our own last store.
    if (bottom - top_.load(std::memory_order_acquire) >= Capacity) return false;
    slot(bottom).store(item, std::memory_order_relaxed);
    bottom_.store(bottom + 1);
    return true;
  }

  /// Owner only. The newest item, or null.
  T* pop() noexcept {
    const std::int64_t bottom = bottom_.load(std::memory_order_relaxed) - 1;
    if (top_.load(std::memory_order_acquire) > bottom) return nullptr;
    bottom_.store(bottom);
    std::int64_t top = top_.load();
    T* item = slot(bottom).load(std::memory_order_relaxed);
    if (top < bottom) return item;
    if (top > bottom || !top_.compare_exchange_strong(top, top + 1)) item = nullptr;
    bottom_.store(bottom + 1, std::memory_order_release);
    return item;
  }

  /// The oldest item; null if there is none, or if another thread got it first.
  T* steal() noexcept {
    std::int64_t top = top_.load();
    if (top >= bottom_.load()) return nullptr;
    T* const item = slot(top).load(std::memory_order_relaxed);
    return top_.compare_exchange_strong(top, top + 1) ? item : nullptr;
  }

private:
  std::atomic<T*>& slot(std::int64_t index) noexcept {
    return slots_[static_cast<std::size_t>(index) % slots_.size()];
  }

  alignas(cache_line) std::atomic<std::int64_t> top_{0};
  alignas(cache_line) std::atomic<std::int64_t> bottom_{0};
  alignas(cache_line) std::array<std::atomic<T*>, Capacity> slots_{};
};

} // namespace quiesce::detail
