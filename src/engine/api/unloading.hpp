// The work that a plug-in still has when its destructors have run, inside `dlclose`.
#pragma once

#include <quiesce/event.hpp>

namespace quiesce::detail {

/// The task's code is at `code`, in a library that could not be pinned. Unloading waits for it.
void finish_before_unloading(const void* code, event task);

} // namespace quiesce::detail
