// The one way in which a thread blocks on a node. Every such block is registered, so that a
// deadlock can be proven and a stall explained.
#pragma once

#include "engine/graph/view_state.hpp"

#include <chrono>
#include <optional>
#include <string>

namespace quiesce::detail {

using optional_deadline = std::optional<std::chrono::steady_clock::time_point>;

/// A limit beyond a year counts as a year. One that is not a number throws `usage_error`.
optional_deadline deadline_after(std::chrono::duration<double> limit);

struct wait_request {
  /// The caller holds a reference.
  node& target;
  /// The public call that waits. In reports, " at " and the line follow it.
  const char* call;
  location where;
  /// A timed wait runs no task, and is no part of any proof of deadlock.
  optional_deadline deadline{}; // NOLINT(readability-redundant-member-init)
  /// It must not throw.
  bool in_destructor = false;
  /// In a destructor, if the target depends on a task that this thread is running: whether to
  /// return `own_task`, instead of cancelling the tasks in between.
  bool may_defer = false;
  /// It gets no stall report.
  bool quiet = false;
  /// It cannot give way in a deadlock. Every cycle through it has another wait that can.
  bool never_yields = false;
  /// It waits for the other ranks to end their runtimes too, however long they take.
  bool ends_cluster = false;
  /// In a task: it also waits until the task may touch what its released children have used.
  bool reclaims = true;
};

enum class wait_end : std::uint8_t {
  reached,
  timed_out,
  /// In a destructor only: the target depends on a task that the calling thread is running.
  own_task,
  /// In a destructor only: the process is exiting, and has given up on the runtime.
  abandoned,
};

/// Throws `deadlock_error`, `usage_error` in a forked child, and what an `interruption` throws.
wait_end wait(const wait_request& request);

/// For a new child process, which has none of the threads that were waiting.
void forget_waiters();

} // namespace quiesce::detail
