// Runs a task's body on the CPU, and ends the task. `run_on_host` is declared in
// graph/dispatch.hpp.
#pragma once

#include "engine/graph/context.hpp"
#include "engine/graph/dispatch.hpp"
#include "engine/trace/tracer.hpp"

namespace quiesce::detail {

/// Ends a task whose closure has been destroyed. The caller counts down the runtime's fence.
inline void end_task(node& task, status outcome, ready_list& ready) noexcept {
  node* const group_fence = task.group_fence;
  if (task.traced) task.owner->trace->note_end(task, outcome);
  end(task, outcome, task.owner->has_devices(), ready);
  release(&task);
  if (group_fence) count_down(*group_fence, ready);
}

} // namespace quiesce::detail
