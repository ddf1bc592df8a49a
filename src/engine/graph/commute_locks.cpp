#include "engine/graph/commute_locks.hpp"

#include <mutex>

namespace quiesce::detail {
namespace {

bool needs_lock(const edge& use) noexcept { return use.how == mode::commute && !use.unqueued; }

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
    if (needs_lock(use)) use.target->commute_holder = nullptr;
  }
  for (const edge& use : task.uses()) {
    datum& freed = *use.target;
    while (needs_lock(use) && !freed.commute_holder.load() && !freed.commute_waiters.empty()) {
      if (node& next = *freed.commute_waiters.pop(); take_or_queue(next)) ready.push(next);
    }
  }
}

} // namespace quiesce::detail
