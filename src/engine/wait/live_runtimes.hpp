// The runtimes of the process that have not ended. Waits may cross them, so deadlock searches and
// exit look at them all. Any thread may call these.
#pragma once

#include "engine/graph/context.hpp"

namespace quiesce::detail {

void add_live_runtime(context& runtime);
void remove_live_runtime(context& runtime) noexcept;
std::vector<handle<context>> live_runtimes();

/// For a new child process, which cannot use its parent's.
void forget_live_runtimes();

} // namespace quiesce::detail
