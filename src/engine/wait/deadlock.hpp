// Proves deadlocks, and breaks them.
//
// A blocked thread holds its running tasks and the host views on its stack: none of them can end
// until the thread's target does. Every wait needs all that it depends on, so a cycle of such links
// is a deadlock, provided that all its threads are still in the same waits once it has been found.
#pragma once

#include "engine/wait/registry.hpp"

namespace quiesce::detail {

/// Tells one waiter of each cycle to give way, or reports the cycle. It gives up if the caller's
/// `own` wait ends meanwhile. True if another search is needed even though nothing else changes.
bool resolve_deadlocks(const wait_request& own);

/// For a destructor, which cannot throw. It reports the cycle, and cancels the tasks that wait for
/// what the thread holds, so that the wait can go on and end. False if the wait has to be given up
/// instead, because the target depends on a task that is running.
bool break_deadlock(context& owner, const wait_request& request, const deadlock_verdict& verdict);

} // namespace quiesce::detail
