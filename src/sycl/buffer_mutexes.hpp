// Holds the program's mutexes, of `use_mutex`, around a command, without taking a core to wait.
#pragma once

#include <sycl/detail/runtime/command.hpp>

#include <quiesce/runtime.hpp>

#include <mutex>

namespace sycl::detail {

/// Data of no size, the same for all buffers with that mutex. Commands commute on it, so only one
/// at a time waits for the mutex, and the others need no thread.
std::shared_ptr<const quiesce::data<char>> turn_for(const std::mutex& mutex, location where);

class buffer_mutexes {
public:
  explicit buffer_mutexes(const std::vector<requirement>& requirements);

  /// Inside a task. It holds none of them while it waits for another.
  void lock(location where) const {
    if (!all_.empty()) wait_for_all(where);
  }
  void unlock() const noexcept {
    for (std::mutex* const each : all_) each->unlock();
  }

private:
  bool try_lock() const noexcept;
  void wait_for_all(location where) const;

  std::vector<std::mutex*> all_;
};

} // namespace sycl::detail
