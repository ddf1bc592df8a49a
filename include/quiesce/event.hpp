// Events, which say when and how a task ended, and promises, which are ended by the program.
#pragma once

#include <quiesce/detail/handle.hpp>
#include <quiesce/location.hpp>

#include <chrono>
#include <cstdint>
#include <exception>

namespace quiesce {

class runtime;

namespace detail {

/// The one rank that runs a task, among those of the runtime with this number. It is 0 for a task
/// that every rank runs for itself.
struct whereabouts {
  std::uint32_t cluster = 0;
  int rank = 0;
};

} // namespace detail

enum class status : std::uint8_t { pending, done, failed, cancelled };

/// Copyable, and usable after its runtime has gone. A default-constructed event is done. On a
/// cluster it stands for this rank's share of the task.
class QUIESCE_API event {
public:
  event() = default;

  /// Rethrows, every time, the task's own exception or the one that cancelled it.
  void wait(location where = location::current()) const;
  /// As `wait`, but returns false if the task is still pending after `limit`.
  bool wait_for(std::chrono::duration<double> limit, location where = location::current()) const;
  /// Never blocks and never throws.
  quiesce::status status() const noexcept;

private:
  friend struct detail::internals;
  explicit event(detail::handle<detail::node> state, detail::whereabouts runs_at = {}) noexcept
      : state_(std::move(state)), runs_at_(runs_at) {}

  detail::handle<detail::node> state_;
  detail::whereabouts runs_at_;
};

/// An event that the program ends, from any thread. Dropping it unfinished cancels it.
class QUIESCE_API promise {
public:
  explicit promise(runtime& owner, location where = location::current());
  promise(promise&& other) noexcept = default;
  promise& operator=(promise&& other) noexcept;
  ~promise();

  quiesce::event event() const;
  /// Ending a promise twice throws `usage_error`.
  void complete();
  /// Tasks that come after it are cancelled with `cause`.
  void fail(std::exception_ptr cause);

private:
  detail::handle<detail::node> state_;
};

} // namespace quiesce
