// Holds the program's mutexes, of `use_mutex`, around a command, without taking a core to wait.
#pragma once

#include <sycl/detail/runtime/command.hpp>

#include <quiesce/runtime.hpp>

#include <mutex>

namespace sycl::detail {

/// The pending commands that need the same mutexes share one.
struct buffer_mutexes {
  /// Null if no required buffer has a mutex.
  static std::shared_ptr<const buffer_mutexes> of(const command_group& group);

  /// Inside a task: calls `body`, which does not throw, with all of them locked. It holds none
  /// while it waits for another.
  void hold_during(const std::function<void()>& body, location where) const;

  std::vector<std::mutex*> all;
  /// Data of no size. The commands commute on it, so only one at a time waits for the mutexes, and
  /// the others need no thread.
  quiesce::data<char> commute_token;
};

} // namespace sycl::detail
