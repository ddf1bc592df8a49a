#include "engine/graph/commute_locks.hpp"

#include <mutex>

namespace quiesce::detail {
namespace {

bool needs_lock(const edge& use) noexcept { return use.how == mode::commute && !use.unqueued; }

/// The node that keeps a task's place for its children takes its locks over.
const node* heir_of(const edge& use) noexcept {
  const std::lock_guard lock(use.target->queue.lock);
  const edge* const next = use.later();
  return next && next->owner().sequence == use.owner().sequence ? &next->owner() : nullptr;
}

} // namespace

bool commute_lock_table::take_or_queue(node& task) noexcept {
  for (const edge& use : task.uses()) {
    const node* const holder = needs_lock(use) ? use.target->commute_holder.load() : nullptr;
    if (holder == &task) return true;
    if (holder) {
      use.target->commute_waiters.push(task);
      return false;
    }
  }
  for (const edge& use : task.uses()) {
    if (needs_lock(use)) use.target->commute_holder = &task;
  }
  return true;
}

bool commute_lock_table::take(node& task) noexcept {
  const std::lock_guard lock(lock_);
  return take_or_queue(task);
}

void commute_lock_table::give_back(const node& task, ready_list& ready) noexcept {
  const std::lock_guard lock(lock_);
  for (const edge& use : task.uses()) {
    if (needs_lock(use)) use.target->commute_holder = heir_of(use);
  }
  for (const edge& use : task.uses()) {
    datum& freed = *use.target;
    while (needs_lock(use) && !freed.commute_holder.load() && !freed.commute_waiters.empty()) {
      if (node& next = *freed.commute_waiters.pop(); take_or_queue(next)) ready.push(next);
    }
  }
}

} // namespace quiesce::detail
