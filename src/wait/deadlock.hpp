// Proves deadlocks, and breaks them.
//
// A blocked thread holds its running tasks and the host views on its stack: none of them can end
// until the thread's target does. Every wait needs all that it depends on, so a cycle of such links
// is a deadlock, provided that all its threads are still in the same waits once it has been found.
#pragma once

#include "wait/registry.hpp"

namespace quiesce::detail {

/// Gives one waiter of each cycle a verdict, or reports the cycle. True if it gave a verdict.
bool resolve_deadlocks();

/// For a destructor: reports the cycle, cancels all that waits for the view, and ends the view.
/// The program's `host_view` keeps its memory.
void break_at_view(core& owner, const verdict& sentence);

} // namespace quiesce::detail
