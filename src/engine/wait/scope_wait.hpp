// Waiting for a ledger, which runtimes and groups share.
#pragma once

#include "engine/graph/task_scope.hpp"
#include "engine/wait/wait.hpp"

namespace quiesce::detail {

/// The fence that ends after all the ledger's tasks so far; null if there has never been one.
handle<node> close_fence(ledger& tasks) noexcept;

/// Returns false at the deadline. Otherwise it takes the tasks' errors, and rethrows the first.
bool wait_for_ledger(ledger& tasks, const char* call, location where, optional_deadline deadline);

} // namespace quiesce::detail
