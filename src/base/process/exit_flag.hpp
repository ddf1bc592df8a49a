// What code below the runtime's exit handlers needs to know of `exit`.
#pragma once

#include "base/loader/call_stack.hpp"

#include <atomic>

namespace quiesce::detail {

/// Set by the runtime's exit handlers, on the thread that runs them.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local bool exit_begun = false;

/// Whether the calling thread is inside `exit`. A global's destructor can run before any handler of
/// ours, and the C library has no call that tells, so then only the call stack shows it.
inline bool exiting() noexcept { return exit_begun || called_from_exit(); }

/// Set when the first runtime starts.
inline constinit std::atomic<void (*)() noexcept> exit_handler_renewer{nullptr};

/// Has exit finish pending work before it destroys the globals that exist by now.
inline void renew_exit_handler() noexcept {
  if (const auto renew = exit_handler_renewer.load()) renew();
}

} // namespace quiesce::detail
