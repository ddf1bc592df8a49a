// What concerns the whole process: `fork` and `exit`.
//
// Exit has two stages. The early one runs before any global is destroyed, and finishes whatever can
// be finished without the program's help. The final one runs before drivers and libraries go: it
// waits for the rest, or names and abandons it. wait/exit_wait.hpp says how long each waits.
#pragma once

#include "engine/graph/context.hpp"

namespace quiesce::detail {

/// Exit looks after the runtime until `remove_live_runtime`.
void watch_exit(context& runtime);
/// Puts the final stage ahead of the handlers of the drivers that have started by now.
void watch_exit_before_drivers() noexcept;

} // namespace quiesce::detail
