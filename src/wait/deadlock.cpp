#include "wait/deadlock.hpp"

#include "runtime/core.hpp"
#include "runtime/view.hpp"
#include "wait/inspect.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace quiesce::detail {
namespace {

/// Steps that lead back to the node where they began, which is the last one's `to`.
using cycle = std::vector<step>;

class cycle_finder {
public:
  explicit cycle_finder(const std::vector<blocked_thread>& threads) : walker_(threads, false) {}

  /// Depth first, and iterative because a chain may be millions long. Empty if there is no cycle
  /// that an earlier search has not been through.
  cycle search(const handle<node>& root) {
    path_.clear();
    if (!visited_.contains(root.get())) enter({root, step::reason::blocked});
    while (!path_.empty()) {
      visit& top = path_.back();
      if (top.next == top.steps.size()) {
        visited_[top.arrival.to.get()].depth = finished;
        path_.pop_back();
        continue;
      }
      step next = std::move(top.steps[top.next++]);
      const auto seen = visited_.find(next.to.get());
      if (seen == visited_.end()) {
        enter(std::move(next));
      } else if (seen->second.depth != finished) {
        return close(seen->second.depth, std::move(next));
      }
    }
    return {};
  }

private:
  static constexpr std::size_t finished = SIZE_MAX;

  struct visit {
    step arrival;
    std::vector<step> steps;
    std::size_t next = 0;
  };
  struct mark {
    /// Keeps the address from being used for another node.
    handle<node> kept;
    std::size_t depth;
  };

  void enter(step arrival) {
    visited_.emplace(arrival.to.get(), mark{arrival.to, path_.size()});
    std::vector<step> steps = walker_.steps_from(*arrival.to);
    path_.push_back({std::move(arrival), std::move(steps)});
  }

  cycle close(std::size_t depth, step last) {
    cycle found;
    for (std::size_t i = 0; i < path_.size(); ++i) {
      visited_[path_[i].arrival.to.get()].depth = finished;
      if (i > depth) found.push_back(std::move(path_[i].arrival));
    }
    found.push_back(std::move(last));
    return found;
  }

  graph_walker walker_;
  std::unordered_map<const node*, mark> visited_;
  std::vector<visit> path_;
};

/// The step through the waiter that has to give way: one that can throw if there is one, then one
/// that can defer, and among equals the latest.
std::size_t choose_victim(const cycle& steps) {
  const auto merit = [](const step& each) {
    if (!each.thread) return std::pair{0, std::uint64_t{0}};
    const int rank = !each.thread->in_destructor ? 3 : each.to->kind == node_kind::task ? 2 : 1;
    return std::pair{rank, each.thread->id};
  };
  return static_cast<std::size_t>(std::ranges::max_element(steps, {}, merit) - steps.begin());
}

/// Needs the registry's mutex. Empty unless every thread of the cycle is still stuck in it.
std::vector<waiter*> confirm(const cycle& steps) {
  std::vector<waiter*> stuck;
  for (const step& each : steps) {
    if (!each.thread) continue;
    const auto found = registry().by_id.find(each.thread->id);
    if (found == registry().by_id.end()) return {};
    waiter& blocked = *found->second;
    const bool still_held = each.to->kind != node_kind::view ||
                            blocked.stack.contains(state_of(*each.to).holder.load());
    if (blocked.sentence || reached(blocked.request.target) || !still_held) return {};
    stuck.push_back(&blocked);
  }
  return stuck;
}

bool resolve(cycle steps) {
  // With the victim's step first, the rest leads from what it holds to what it waits for.
  std::ranges::rotate(steps, steps.begin() + static_cast<std::ptrdiff_t>(choose_victim(steps)));
  const blocked_thread& victim = *steps.front().thread;
  const handle<node> held = steps.front().to;
  const bool at_view = held->kind == node_kind::view;
  const std::string explanation = fmt::format(
      "deadlock: {}{},\n    which {} {}.\n{}", describe_wait(victim),
      describe_path(*held, {steps.begin() + 1, steps.end()}), victim.thread,
      at_view ? "still holds" : "is running",
      at_view ? "End the view before waiting, for example by giving it a scope of its own."
              : "A task cannot wait for work that comes after it; submit the rest of the task as "
                "another task instead.");

  const bool deferred = victim.may_defer && !at_view;
  const bool only_report = victim.owner->config.deadlock == on_deadlock::report && !deferred;
  std::unique_lock lock(registry().mutex);
  const std::vector<waiter*> stuck = confirm(steps);
  if (stuck.empty()) return true; // Something has moved, so the next patrol has to look again.
  if (!only_report) {
    stuck.front()->sentence = {explanation, held};
    stuck.front()->wake_up.notify_one();
    return true;
  }
  if (std::ranges::all_of(stuck, &waiter::reported)) return false;
  for (waiter* const each : stuck) each->reported = true;
  lock.unlock();
  victim.owner->report(fmt::format("quiesce: {}\n", explanation));
  return false;
}

} // namespace

bool resolve_deadlocks() {
  const std::vector<blocked_thread> threads = blocked_threads();
  cycle_finder finder(threads);
  bool again = false;
  for (const blocked_thread& thread : threads) {
    if (thread.timed) continue;
    for (const handle<node>& held : thread.holdings) {
      if (cycle found = finder.search(held); !found.empty())
        again = resolve(std::move(found)) || again;
    }
  }
  return again;
}

} // namespace quiesce::detail
