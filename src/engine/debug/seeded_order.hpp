// Decides which ready task goes next under `QUIESCE_SCHEDULE`. It has no thread and no lock.
//
// It walks backwards from what a thread is waiting for, so a task starts only when something needs
// it. Odd seeds run each task as the walk leaves it, having taken its predecessors newest first or
// shuffled. Even seeds finish the walk, and then run the tasks that it found as deep into the graph
// as they can get, or by random rank; that skews a stencil or a wavefront as far as it will go.
// Seed 0 simply takes the oldest ready task.
#pragma once

#include "engine/graph/node.hpp"

#include <functional>
#include <map>
#include <random>
#include <unordered_map>
#include <vector>

namespace quiesce::detail {

class seeded_order {
public:
  /// What a running task is blocked on, or null.
  using wait_lookup = std::function<node*(const node& task)>;

  explicit seeded_order(std::uint64_t seed);

  void add_pending(node& task);
  void add_ready(node& task);
  bool has_ready() const noexcept { return !ready_.empty(); }
  /// Takes a ready task, of which there must be one: if possible one that `goal` depends on.
  node& take(node* goal, const wait_lookup& blocked_on);
  /// The references that it no longer needs. Dropping them may run user code.
  std::vector<handle<node>> take_garbage() noexcept { return std::exchange(garbage_, {}); }

private:
  struct visit {
    handle<node> subject;
    /// To be taken from the back.
    std::vector<handle<node>> predecessors;
  };

  struct ready_task {
    node* task;
    /// For even seeds; the highest goes first.
    std::pair<std::uint64_t, std::uint64_t> rank;
  };

  node* walk(const wait_lookup& blocked_on);
  void enter(node& subject);
  void restart() noexcept;
  std::vector<handle<node>> predecessors_of(node& subject);
  node& any_ready();
  void sweep();

  const std::uint64_t seed_;
  std::mt19937_64 random_;
  /// Out of 8, how often predecessors are shuffled instead of reversed.
  const std::uint64_t shuffling_;
  /// By sequence number.
  std::map<std::uint64_t, handle<node>> pending_;
  std::map<std::uint64_t, ready_task> ready_;
  /// The ready tasks that the walk has found, for even seeds.
  std::map<decltype(ready_task::rank), node*> found_;
  std::size_t sweep_at_ = 64;

  /// Kept alive by `visited_`.
  const node* goal_ = nullptr;
  std::vector<visit> path_;
  std::unordered_map<const node*, handle<node>> visited_;
  /// Walks that end in a promise or a view find nothing, so after one they are tried less often.
  std::size_t picks_without_walk_ = 0;
  std::size_t back_off_ = 1;
  std::uint64_t picks_ = 0;
  std::vector<handle<node>> garbage_;
};

} // namespace quiesce::detail
