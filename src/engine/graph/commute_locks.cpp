#include "engine/graph/commute_locks.hpp"

#include <mutex>

namespace quiesce::detail {
namespace {

bool needs_turn(const edge& use) noexcept { return use.how == mode::commute && !use.unqueued; }

} // namespace

bool turn_keeper::take_or_queue(node& task) noexcept {
  for (const edge& use : task.uses()) {
    const node* const holder = needs_turn(use) ? use.target->turn.load() : nullptr;
    if (holder == &task) return true;
    if (holder) {
      use.target->turn_waiters.push(task);
      return false;
    }
  }
  for (const edge& use : task.uses()) {
    if (needs_turn(use)) use.target->turn = &task;
  }
  return true;
}

bool turn_keeper::take(node& task) noexcept {
  const std::lock_guard lock(lock_);
  return take_or_queue(task);
}

void turn_keeper::give_back(const node& task, ready_list& ready) noexcept {
  const std::lock_guard lock(lock_);
  for (const edge& use : task.uses()) {
    if (needs_turn(use)) use.target->turn = nullptr;
  }
  for (const edge& use : task.uses()) {
    datum& freed = *use.target;
    while (needs_turn(use) && !freed.turn.load() && !freed.turn_waiters.empty()) {
      if (node& next = *freed.turn_waiters.pop(); take_or_queue(next)) ready.push(next);
    }
  }
}

} // namespace quiesce::detail
