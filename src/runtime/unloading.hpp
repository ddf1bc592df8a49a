// The work that a plug-in still has when its destructors have run, inside `dlclose`.
#pragma once

#include <quiesce/event.hpp>

namespace quiesce::detail {

/// The task's code is at `code`, in a library that could not be pinned. Unloading waits for it.
void finish_before_unloading(const void* code, event task);

/// For a library of ours, whose task calls code of the library that holds `code`. It pins that
/// library and returns true; or, where it is too late, has unloading wait for the task.
QUIESCE_API bool keep_loaded(const core& owner, const void* code, const event& task);

} // namespace quiesce::detail
