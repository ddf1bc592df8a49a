#include "engine/wait/deadlock.hpp"

#include "engine/graph/context.hpp"
#include "engine/graph/view_state.hpp"
#include "engine/wait/inspect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <memory_resource>

namespace quiesce::detail {
namespace {

/// Steps that lead back to the node where they began, which is the last one's `to`.
using cycle = std::vector<step>;

class cycle_finder {
public:
  cycle_finder(const std::vector<blocked_thread>& threads, const wait_request& own)
      : walker_(threads, false), own_(own) {}

  /// The search was left unfinished, because the searching thread's own wait is over.
  bool interrupted() const noexcept { return interrupted_; }

  /// Depth first, and iterative because a chain may be millions long. Empty if there is no cycle
  /// that an earlier search has not been through.
  cycle search(const handle<node>& root) {
    path_.clear();
    untaken_.clear();
    untaken_.push_back({root, step::reason::blocked});
    while (!untaken_.empty() && !interrupted_) {
      while (!path_.empty() && path_.back().untaken_before == untaken_.size()) leave();
      step next = std::move(untaken_.back());
      untaken_.pop_back();
      const auto [seen, is_new] = depths_.try_emplace(next.to.get(), path_.size());
      if (is_new) {
        enter(std::move(next), seen->second);
      } else if (seen->second != finished) {
        return close(seen->second, std::move(next));
      }
    }
    while (!path_.empty()) leave();
    return {};
  }

private:
  static constexpr std::size_t finished = SIZE_MAX;

  struct visit {
    step arrival;
    std::size_t* depth;
    std::size_t untaken_before;
  };

  void enter(step arrival, std::size_t& depth) {
    const std::size_t before = untaken_.size();
    walker_.add_steps(*arrival.to, untaken_);
    std::reverse(untaken_.begin() + static_cast<std::ptrdiff_t>(before), untaken_.end());
    path_.push_back({std::move(arrival), &depth, before});
    if (depths_.size() % 4096 == 0) {
      interrupted_ = reached(own_.target) ||
                     (own_.deadline && std::chrono::steady_clock::now() >= *own_.deadline);
    }
  }
  void leave() {
    *path_.back().depth = finished;
    kept_.push_back(std::move(path_.back().arrival.to));
    path_.pop_back();
  }
  cycle close(std::size_t depth, step last) {
    cycle found;
    found.reserve(path_.size() - depth);
    for (std::size_t i = depth + 1; i < path_.size(); ++i) found.push_back(path_[i].arrival);
    found.push_back(std::move(last));
    while (!path_.empty()) leave();
    return found;
  }

  graph_walker walker_;
  const wait_request& own_;
  bool interrupted_ = false;
  std::pmr::monotonic_buffer_resource memory_;
  /// Each node's place on the path, or `finished`.
  std::pmr::unordered_map<const node*, std::size_t> depths_{&memory_};
  /// Keeps the address of a finished node from being used for another.
  std::deque<handle<node>> kept_;
  std::deque<visit> path_;
  /// The steps from the nodes on the path that have yet to be followed, the next one last.
  std::vector<step> untaken_;
};

/// The step through the waiter that has to give way: one that can throw if there is one, then one
/// that can defer, and among equals the latest.
std::size_t choose_victim(const cycle& steps) {
  const auto merit = [](const step& each) {
    if (!each.thread || each.thread->never_yields) return std::pair{0, std::uint64_t{0}};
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
                            std::ranges::count(waiters_holding(*each.to), &blocked) > 0;
    if (blocked.verdict || reached(blocked.request.target) || !still_held) return {};
    stuck.push_back(&blocked);
  }
  return stuck;
}

/// A cycle through a child that its parent holds back shows that the parent waits for the child.
bool release_held_child(cycle& steps) {
  const auto to_child = std::ranges::find(steps, step::reason::parent, &step::why);
  if (to_child == steps.end()) return false;
  // The parent is running, so the step before is through its blocked thread.
  std::ranges::rotate(steps, std::prev(to_child == steps.begin() ? steps.end() : to_child));
  const std::lock_guard lock(registry().mutex);
  if (const std::vector<waiter*> stuck = confirm(steps); !stuck.empty() && steps[0].thread) {
    stuck.front()->verdict = {{}, steps[0].to, steps[1].to};
    stuck.front()->wake_up.notify_one();
  }
  return true;
}

bool dissolve_segments(const cycle& steps) {
  std::vector<handle<context>> owners;
  for (const step& each : steps) {
    node& subject = *each.to;
    const std::lock_guard lock(subject.lock);
    if (!subject.ended() && subject.kind == node_kind::task && subject.table->is_segment &&
        (owners.empty() || owners.back().get() != subject.owner)) {
      owners.push_back(handle<context>::share(subject.owner));
    }
  }
  return std::ranges::any_of(owners, [](const auto& each) { return each->dissolve_segments(); });
}

bool resolve(cycle steps) {
  // Tasks alone can form a cycle, as one that comes after its own group does. No wait can give way
  // in it, so it is left to the stall reports.
  if (std::ranges::none_of(steps, [](const step& each) { return each.thread != nullptr; }))
    return false;
  // A segment waits for all that any of its tasks needs, so a cycle through one proves nothing.
  if (dissolve_segments(steps)) return true;
  if (release_held_child(steps)) return true;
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
  if (stuck.empty()) return true; // Something has moved, so the next scan has to look again.
  if (!only_report) {
    stuck.front()->verdict = {explanation, held};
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

bool resolve_deadlocks(const wait_request& own) {
  const std::vector<blocked_thread> threads = blocked_threads();
  cycle_finder finder(threads, own);
  bool again = false;
  for (const blocked_thread& thread : threads) {
    if (thread.timed) continue;
    for (const handle<node>& held : thread.holdings) {
      if (cycle found = finder.search(held); !found.empty())
        again = resolve(std::move(found)) || again;
    }
  }
  return again || finder.interrupted();
}

} // namespace quiesce::detail
