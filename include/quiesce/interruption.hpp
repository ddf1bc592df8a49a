// Lets a signal, or anything else that has to be polled, end a thread's waits.
#pragma once

#include <quiesce/detail/export.hpp>

#include <functional>

namespace quiesce {

/// While one lives, a wait that blocks the thread that made it calls `check` every 50 ms. What
/// `check` throws ends the wait, and the tasks go on. Such a wait runs no task, and a deadlock is
/// still proven. Destructors, `parallel_for` and the waits of a cluster are not interrupted.
class QUIESCE_API interruption {
public:
  explicit interruption(std::function<void()> check) noexcept;
  interruption(const interruption&) = delete;
  interruption& operator=(const interruption&) = delete;
  ~interruption();

private:
  std::function<void()> check_;
  const std::function<void()>* outer_;
};

} // namespace quiesce
