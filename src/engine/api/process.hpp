// What concerns the whole process: `fork` and `exit`.
//
// Exit has two stages. The early one runs before any global is destroyed, and finishes whatever can
// be finished without the program's help. The final one runs before drivers and libraries go: it
// waits for the rest, or names and abandons it. exit_wait.hpp says how long each waits.
#pragma once

#include "base/process/fork_generation.hpp"
#include "engine/graph/node.hpp"

namespace quiesce::detail {

/// A node that was pending when the process forked never ends in the child.
inline bool inherited_pending(const node& subject) noexcept {
  return subject.generation != (fork_generation & 31U) && !subject.ended();
}
[[noreturn]] void refuse_forked();

/// Whether the calling thread is inside `exit`.
bool exiting() noexcept;

/// Exit looks after the runtime until `forget_at_exit`.
void watch_exit(core& runtime);
/// Puts the final stage ahead of the handlers of the drivers that have started by now.
void watch_exit_before_drivers() noexcept;
void forget_at_exit(core& runtime) noexcept;
std::vector<handle<core>> live_runtimes();
/// Puts the early stage ahead of the destructors of the globals that exist by now. Past the final
/// stage, it has that run once more.
void watch_exit_again() noexcept;

} // namespace quiesce::detail
