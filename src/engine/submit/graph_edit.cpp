#include "engine/submit/graph_edit.hpp"

#include "engine/schedule/worker.hpp"
#include "engine/trace/tracer.hpp"

namespace quiesce::detail {

void graph_edit::count(node& subject, task_scope* group, bool inherits) {
  const node* parent = this_thread.current_task();
  if (parent && (parent->owner != &owner || !parent->fence)) {
    owner.has_foreign_children = true;
    parent = nullptr;
  }
  node* const parents_group = parent && inherits ? parent->group_fence : nullptr;
  if (parents_group && group == &scope_of(*parents_group)) group = nullptr;
  if (!parent) owner.tasks->prepare();
  if (group) group->prepare();

  if (parent) worker::count_child(*parent->fence);
  subject.fence = parent ? parent->fence : owner.tasks->enter();
  if (group) {
    subject.group_fence = group->enter();
  } else if (parents_group) {
    subject.group_fence = parents_group;
    // Relaxed: the parent's own count keeps the fence from ending.
    parents_group->pending.fetch_add(1, std::memory_order_relaxed);
  }
}

std::uint64_t graph_edit::link(node& subject) noexcept {
  const bool counted = subject.kind == node_kind::task || subject.kind == node_kind::message;
  subject.sequence = owner.next_sequence();
  subject.references.store(2, std::memory_order_relaxed); // Only the caller has the node yet.
  for (const edge& use : owner.in_cluster() ? subject.uses() : std::span<edge>{}) {
    if (writes(use.how)) use.target->version = subject.sequence;
  }
  if (subject.traced) owner.trace->note_submission(subject);
  detail::link(subject, owner.has_devices(), ready);
  if (!counted) return 0;
  const std::uint64_t number =
      owner.submitted.load(std::memory_order_relaxed) + 1; // We hold the lock.
  owner.submitted.store(number, std::memory_order_release);
  return number;
}

void graph_edit::link_beside(node& subject, const node& task) noexcept {
  subject.sequence = task.sequence;
  subject.references.store(2, std::memory_order_relaxed); // Only the caller has the node yet.
  detail::link(subject, owner.has_devices(), ready);
}

void link_internal_task(graph_edit& edit, node& task, bool inherits_group) noexcept {
  edit.count(task, nullptr, inherits_group);
  edit.link(task);
  edit.owner.returned.fetch_add(1, std::memory_order_release);
}

} // namespace quiesce::detail
