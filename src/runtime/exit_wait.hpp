// How long exit waits for pending work, and what becomes of the status if it gives up.
//
// An exit that succeeds waits for as long as anything runs. One that fails waits for as long as
// tasks keep ending. Either gives up after one stall period without that.
#pragma once

#include "graph/node.hpp"

namespace quiesce::detail {

/// For a handler on the exiting thread, which has been told the status.
void note_exit_status(int status) noexcept;

/// Waits for `target` as far as that needs no help from the program's destructors.
void wait_before_destructors(core& runtime, node& target) noexcept;

/// Whether only other ranks can hold up the runtime of an exit that succeeds. Their tasks may take
/// any time, so it waits as it always does, and the ranks see to a deadlock between them.
bool leaves_exit_to_ranks(core& runtime);

/// Waits for `target`, or until all is idle if the caller itself holds it back. If that is not
/// enough, names the work that is left, abandons it, makes the exit fail, and returns false.
bool wait_at_exit(core& runtime, node& target) noexcept;

} // namespace quiesce::detail
