// For a host whose own end comes before the C library's `exit`, or in place of it: an interpreter
// that has to be there for its tasks, or a child that leaves through `_exit`.
#pragma once

#include <quiesce/detail/export.hpp>

namespace quiesce {

class runtime;

/// Does now for `owner` what exit with `status` would: finishes its tasks or names and abandons
/// them, prints the errors that nobody looked at, and writes the trace out. An `interruption` can
/// end the wait. Returns the status to end with, which is 1 in place of 0 if work was abandoned. If
/// that is not 0, it replaces the status of a later `exit(0)`.
QUIESCE_API int finish_before_exit(runtime& owner, int status = 0);

/// The same without waiting: what is pending is named and abandoned at once.
QUIESCE_API int abandon_before_exit(runtime& owner, int status = 0);

} // namespace quiesce
