// Moves nodes along once the graph has found them ready: to the devices, to a worker, to their end.
//
// This is how the lower layers call upwards: they see these declarations, and `api/` defines them.
// They are plain functions, not virtual ones, because every task passes through them. A test of one
// layer links definitions of its own. None of them may be called with a lock held.
#pragma once

#include "engine/graph/graph.hpp"
#include "engine/graph/task_scope.hpp"

#include <algorithm>

namespace quiesce::detail {

/// Whether the task has failed or been cancelled before it ran. This alone needs no lock released.
inline bool will_not_run(const node& task) noexcept {
  return task.abandoned.load(std::memory_order_acquire) || task.cause || group_cancelled(task) ||
         inherited_failure(task);
}

/// Whether the devices have to be asked before the node can use its data on the host.
inline bool needs_fetch(const node& subject) noexcept {
  return std::ranges::any_of(subject.uses(), [](const edge& use) {
    return use.target->on_devices.load(std::memory_order_acquire);
  });
}

/// Sends every node on, and those that this makes ready. It runs no user code.
void dispatch(ready_list& ready) noexcept;
/// The same, but returns the best of `owner`'s host tasks instead of queueing it.
node* dispatch_keeping_one(ready_list& ready, context& owner) noexcept;
/// The same for a thread that is submitting to `owner`, which therefore stays alive.
void dispatch_submitted(ready_list& ready, context& owner) noexcept;
/// The same, but returns `brief` instead of queueing it, if it is ready and this thread can run it.
node* dispatch_all_but(node& brief, ready_list& ready) noexcept;
/// Runs and retires the task that `dispatch_all_but` returned.
void run_at_once(node& brief) noexcept;

/// For a host task, view, send or sync node whose data is on no device alone.
void start_on_host(node& subject, ready_list& ready) noexcept;
/// The same once its data is not on disk either.
void resume_on_host(node& subject, ready_list& ready) noexcept;

/// Runs the task unless it is cancelled or a device has, and ends it. The caller counts down the
/// runtime's fence. If `timed`, returns the seconds that the body took.
double run_on_host(node& task, ready_list& ready, bool timed) noexcept;

/// Ends a granted view, unless that has been done.
void close_view(node& view, status outcome) noexcept;

} // namespace quiesce::detail
