// A set of tasks with its own wait, cancellation and errors.
#pragma once

#include <quiesce/event.hpp>

#include <chrono>
#include <vector>

namespace quiesce {

class runtime;

/// A task joins with `.in(group)`; the tasks that it submits join too, unless they name another.
/// Any number of threads may use a group at once.
class QUIESCE_API group {
public:
  explicit group(runtime& owner, location where = location::current());
  group(group&& other) noexcept = default;
  group& operator=(group&& other) noexcept;
  /// Waits for the tasks, unless called from one of them. Errors that nobody took pass to the
  /// runtime.
  ~group();

  /// Waits for the tasks submitted so far and their descendants. Then takes all their errors that
  /// have not been delivered, and the outside errors that cancelled any of them, and rethrows the
  /// first.
  void wait(location where = location::current());
  /// As `wait`, but returns false if tasks are still pending after `limit`.
  bool wait_for(std::chrono::duration<double> limit, location where = location::current());
  /// The errors that the last `wait` or `wait_for` took and did not throw, in order.
  std::vector<std::exception_ptr> other_errors();
  /// Cancels the tasks submitted so far that have not started, and their descendants. What they
  /// would have written is poisoned with `cancelled_error`. Later tasks run as usual.
  void cancel(location where = location::current());
  /// Is done once the tasks submitted so far and their descendants have ended, in whatever way. A
  /// descendant must not come after it.
  event finished();
  /// Ends the group without waiting. Its tasks go on, and their errors pass to the runtime.
  void detach() noexcept;

  runtime& owner() const noexcept { return *owner_; }

private:
  friend struct detail::internals;

  detail::handle<detail::task_scope> state_;
  runtime* owner_;
  location created_;
};

} // namespace quiesce
