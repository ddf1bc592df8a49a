// How long exit waits for pending work, and what becomes of the status if it gives up.
//
// An exit that succeeds waits for as long as anything runs. One that fails waits for as long as
// tasks keep ending. Either gives up after one stall period without that.
#pragma once

#include "engine/graph/node.hpp"

namespace quiesce::detail {

/// For a handler, which has been told the status. If another thread is in `exit` already, it leaves
/// that one a failing status and stands back: the two would share the handlers out, and the first
/// to run out of them would end the process.
void enter_exit(int status) noexcept;
/// Lives during a wait in `exit`, so that a second thread's first handler is `enter_exit`.
class exit_guard {
public:
  exit_guard() noexcept;
  exit_guard(const exit_guard&) = delete;
  ~exit_guard();
};
/// For a new child process.
void forget_exit() noexcept;

/// Work has been lost. Unless the status is a failing one, it becomes this one.
void fail_exit(int status = 1) noexcept;

/// Waits for `target` as far as that needs no help from the program's destructors.
void wait_before_destructors(context& runtime, node& target) noexcept;

/// Whether only other ranks can hold up the runtime of an exit that succeeds. Their tasks may take
/// any time, so it waits as it always does, and the ranks see to a deadlock between them.
bool leaves_exit_to_ranks(context& runtime);

/// Waits for `target`, or until all is idle if the caller itself holds it back. If that is not
/// enough, names the work that is left, abandons it, makes the exit fail, and returns false.
bool wait_at_exit(context& runtime, node& target) noexcept;

/// For a program that is about to end with `status` and has not called `exit` yet. It waits as exit
/// would if it `waits`, abandons what is left, and returns the status to end with.
int finish_or_abandon(context& runtime, int status, bool waits);

} // namespace quiesce::detail
