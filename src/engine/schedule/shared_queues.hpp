// The two queues of ready tasks that belong to no worker. Any thread may call any member.
#pragma once

#include "engine/graph/node.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <mutex>
#include <vector>

namespace quiesce::detail {

/// Higher priority first, then the earlier submission.
inline bool outranks(const node& a, const node& b) noexcept {
  return a.priority != b.priority ? a.priority > b.priority : a.sequence < b.sequence;
}

/// Tasks of priority 0 from threads that are not workers, first in first out.
class alignas(cache_line) inbox {
public:
  bool empty() const noexcept { return empty_.load(); }

  /// True if it was empty.
  bool push(node& task) {
    const std::lock_guard lock(lock_);
    const bool was_empty = tasks_.empty();
    tasks_.push_back(&task);
    if (was_empty) empty_.store(false);
    return was_empty;
  }

  /// Takes the oldest tasks, but no more than one in `sharers` of them. Returns how many.
  std::size_t take(std::span<node*> into, std::size_t sharers) noexcept {
    if (empty()) return 0;
    const std::lock_guard lock(lock_);
    const std::size_t count = std::min(into.size(), (tasks_.size() + sharers - 1) / sharers);
    for (std::size_t i = 0; i < count; ++i) {
      into[i] = tasks_.front();
      tasks_.pop_front();
    }
    if (tasks_.empty()) empty_.store(true, std::memory_order_release);
    return count;
  }

private:
  spin_lock lock_;
  std::deque<node*> tasks_;
  /// On a line of its own, because idle workers poll it.
  alignas(cache_line) std::atomic<bool> empty_{true};
};

/// Tasks whose priority is not 0, best first.
class alignas(cache_line) ranked_queue {
public:
  static constexpr std::int64_t nothing = std::numeric_limits<std::int64_t>::min();

  /// The priority of the best task, or `nothing`.
  std::int64_t best() const noexcept { return best_.load(); }

  void push(node& task) {
    const std::lock_guard lock(lock_);
    heap_.push_back({task.priority, task.sequence, &task});
    std::push_heap(heap_.begin(), heap_.end());
    best_.store(heap_.front().priority);
  }

  /// The best task if its priority is above `floor`, else null.
  node* take_above(std::int64_t floor) noexcept {
    if (best() <= floor) return nullptr;
    const std::lock_guard lock(lock_);
    if (heap_.empty() || heap_.front().priority <= floor) return nullptr;
    std::pop_heap(heap_.begin(), heap_.end());
    node* const task = heap_.back().task;
    heap_.pop_back();
    best_.store(heap_.empty() ? nothing : heap_.front().priority, std::memory_order_release);
    return task;
  }

private:
  /// The keys are copied so that sifting touches no task.
  struct entry {
    std::int32_t priority;
    std::uint64_t sequence;
    node* task;

    bool operator<(const entry& other) const noexcept {
      return priority != other.priority ? priority < other.priority : sequence > other.sequence;
    }
  };

  spin_lock lock_;
  std::vector<entry> heap_;
  std::atomic<std::int64_t> best_{nothing};
};

} // namespace quiesce::detail
