// Waiting for a task scope, which runtimes and groups share.
#pragma once

#include "engine/graph/task_scope.hpp"
#include "engine/wait/wait.hpp"

namespace quiesce::detail {

/// The fence that ends after all the task scope's tasks so far; null if there has never been one.
handle<node> close_fence(task_scope& tasks) noexcept;

/// Returns false at the deadline. Otherwise it takes the tasks' errors, and rethrows the first.
bool wait_for_scope(task_scope& tasks, const char* call, location where,
                    optional_deadline deadline);

} // namespace quiesce::detail
