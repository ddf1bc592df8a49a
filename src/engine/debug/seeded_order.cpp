#include "engine/debug/seeded_order.hpp"

#include "engine/graph/datum.hpp"
#include "engine/graph/graph.hpp"
#include "engine/graph/task_scope.hpp"

#include <algorithm>
#include <array>
#include <mutex>

namespace quiesce::detail {

seeded_order::seeded_order(std::uint64_t seed)
    : seed_(seed), random_(seed), shuffling_(seed == 1 ? 0 : 8 >> (seed % 3)) {}

void seeded_order::add_pending(node& task) {
  if (pending_.size() >= sweep_at_) sweep();
  pending_.emplace(task.sequence, handle<node>::share(&task));
}

void seeded_order::add_ready(node& task) {
  // From the sequence number, so that it does not matter in which order tasks arrive here.
  const std::uint64_t chance = std::mt19937_64(seed_ ^ (task.sequence << 20))();
  const std::array<decltype(ready_task::rank), 4> ranks{{{chance, task.sequence},
                                                         {picks_, ~task.sequence},
                                                         {picks_, task.sequence},
                                                         {picks_, chance}}};
  const auto rank = ranks[seed_ < 8 ? seed_ / 2 : seed_ / 2 % 2 * 3];
  ready_.emplace(task.sequence, ready_task{&task, rank});
  if (seed_ % 2 == 0 && visited_.contains(&task)) found_.emplace(rank, &task);
}

void seeded_order::sweep() {
  for (auto each = pending_.begin(); each != pending_.end();) {
    if (each->second->ended()) garbage_.push_back(std::move(each->second));
    each = each->second ? std::next(each) : pending_.erase(each);
  }
  sweep_at_ = (2 * pending_.size()) + 64;
}

std::vector<handle<node>> seeded_order::predecessors_of(node& subject) {
  std::vector<handle<node>> found;
  if (subject.kind == node_kind::fence) {
    sweep();
    std::unique_lock lock(subject.lock);
    if (subject.ended()) return found;
    const task_scope* const counted = &scope_of(subject);
    const bool whole_runtime = counted->id == root_scope;
    lock.unlock();
    for (const auto& [sequence, task] : pending_) {
      const std::lock_guard member(task->lock);
      if (task->ended()) continue;
      if (whole_runtime || (task->group_fence && &scope_of(*task->group_fence) == counted)) {
        found.push_back(task);
      }
    }
    return found;
  }

  add_predecessors(subject, found);
  std::ranges::sort(found, {}, [](const handle<node>& each) { return each->sequence; });
  return found;
}

void seeded_order::enter(node& subject) {
  visited_.emplace(&subject, handle<node>::share(&subject));
  std::vector<handle<node>> predecessors = predecessors_of(subject);
  // By hand, because std::shuffle gives different orders with different standard libraries.
  if (predecessors.size() > 1 && random_() % 8 < shuffling_) {
    for (std::size_t i = predecessors.size(); i > 1; --i) {
      std::swap(predecessors[i - 1], predecessors[random_() % i]);
    }
  }
  path_.push_back({handle<node>::share(&subject), std::move(predecessors)});
}

void seeded_order::restart() noexcept {
  for (visit& each : path_) std::ranges::move(each.predecessors, std::back_inserter(garbage_));
  path_.clear();
  for (auto& [key, each] : visited_) garbage_.push_back(std::move(each));
  visited_.clear();
  found_.clear();
  goal_ = nullptr;
}

node* seeded_order::walk(const wait_lookup& blocked_on) {
  while (!path_.empty()) {
    visit& top = path_.back();
    node* next = nullptr;
    if (!top.predecessors.empty()) {
      garbage_.push_back(std::move(top.predecessors.back()));
      top.predecessors.pop_back();
      next = garbage_.back().get();
      if (visited_.contains(next) || next->ended()) continue;
    } else if (const auto ready = ready_.find(top.subject->sequence);
               ready != ready_.end() && ready->second.task == top.subject.get()) {
      if (seed_ % 2 == 1) return ready->second.task; // It stays on the path, in case it blocks.
      found_.emplace(ready->second.rank, ready->second.task);
    } else {
      next = blocked_on(*top.subject);
    }
    if (next && !visited_.contains(next)) {
      enter(*next);
    } else {
      path_.pop_back();
    }
  }
  return found_.empty() ? nullptr : found_.rbegin()->second;
}

node& seeded_order::any_ready() {
  if (seed_ == 0) return *ready_.begin()->second.task;
  const std::uint64_t oldest = ready_.begin()->first;
  const std::uint64_t newest = ready_.rbegin()->first;
  // Even seed 1 is not always newest first here, or a task that resubmits itself would starve all.
  const bool shuffle = random_() % 16 <= 2 * shuffling_;
  return *ready_.lower_bound(shuffle ? oldest + (random_() % (newest - oldest + 1)) : newest)
              ->second.task;
}

node& seeded_order::take(node* goal, const wait_lookup& blocked_on) {
  if (goal != goal_) restart();
  node* chosen = walk(blocked_on);
  if (!chosen && goal && seed_ != 0) {
    if (picks_without_walk_ > 0) {
      --picks_without_walk_;
    } else {
      restart();
      goal_ = goal;
      enter(*goal);
      chosen = walk(blocked_on);
      picks_without_walk_ = chosen ? 0 : back_off_ - 1;
      back_off_ = chosen ? 1 : std::min(2 * back_off_, (pending_.size() / 16) + 1);
    }
  }
  // Now and then an old task goes although nothing seems to need it: the program may be polling.
  if (++picks_ % 4096 == 0) chosen = ready_.begin()->second.task;
  if (!chosen) chosen = &any_ready();
  found_.erase(ready_.extract(chosen->sequence).mapped().rank);
  return *chosen;
}

} // namespace quiesce::detail
