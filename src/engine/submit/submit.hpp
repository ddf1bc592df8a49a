// Submits a task to this process, whatever its data's owners.
#pragma once

#include "engine/graph/node.hpp"

namespace quiesce::detail {

/// Its settings and handles have been checked. If it throws, the graph is as it was.
handle<node> submit_here(const task_settings& settings, std::span<const use> accesses,
                         const body_table& table, void* closure, location where);

/// Throws `usage_error`: "the task at `where`", and then the reason.
[[noreturn]] void refuse_task(location where, std::string_view reason);

} // namespace quiesce::detail
