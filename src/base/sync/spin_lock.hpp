// A one-byte lock for sections of a few instructions, which never block and never run user code.
#pragma once

#include <atomic>
#include <cstddef>
#include <thread>

namespace quiesce::detail {

inline constexpr std::size_t cache_line = 64;

inline void cpu_pause() noexcept {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

class spin_lock {
public:
  [[gnu::always_inline]] void lock() noexcept {
    while (held_.exchange(true, std::memory_order_acquire)) wait_until_free();
  }
  void unlock() noexcept { held_.store(false, std::memory_order_release); }

private:
  [[gnu::noinline]] void wait_until_free() const noexcept {
    // Relaxed: the exchange that follows does the acquiring.
    for (int tries = 0; held_.load(std::memory_order_relaxed); ++tries) {
      if (tries < 128) {
        cpu_pause();
      } else {
        std::this_thread::yield(); // The holder has probably lost its core.
      }
    }
  }

  std::atomic<bool> held_{false};
};

} // namespace quiesce::detail
