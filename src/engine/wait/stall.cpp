#include "engine/wait/stall.hpp"

#include "base/loader/call_stack.hpp"
#include "base/threads/thread_set.hpp"
#include "engine/wait/inspect.hpp"
#include "engine/wait/live_runtimes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace quiesce::detail {
namespace {

constexpr std::size_t most_listed = 8;

std::string describe_state(const activity& root, double now) {
  const double seconds = now - root.since;
  switch (root.subject->kind) {
  case node_kind::view: return fmt::format("has been held for {:.1f} s", seconds);
  case node_kind::promise: return fmt::format("has been open for {:.1f} s", seconds);
  case node_kind::sync:
    return fmt::format(
        "have gone on submitting their successors for {:.1f} s. Later tasks on their "
        "data wait for them all; submit them with unnested() to let those in",
        seconds);
  case node_kind::message: return fmt::format("has waited {:.1f} s for {}", seconds, root.place);
  default: return fmt::format("has been running on {} for {:.1f} s", root.place, seconds);
  }
}

bool holds_back_a_task(const handle<node>& holder) {
  return std::ranges::any_of(nodes_behind({holder}, 64), [](const handle<node>& each) {
    return each->kind == node_kind::task;
  });
}

/// One look at the process: who is blocked, and what everything pending ultimately waits for.
class survey {
public:
  survey() : threads(blocked_threads()), walker_(threads, true) {
    std::unordered_set<const node*> blocked;
    for (const blocked_thread& thread : threads) {
      for (const handle<node>& held : thread.holdings) {
        if (held->kind == node_kind::task) blocked.insert(held.get());
      }
    }
    for (const handle<context>& runtime : live_runtimes()) {
      for (activity& each : runtime->activities()) {
        if (each.subject->kind == node_kind::sync && !holds_back_a_task(each.subject)) continue;
        if (!blocked.contains(each.subject.get())) roots_.push_back(std::move(each));
      }
    }
    std::ranges::sort(roots_, {}, &activity::since);
  }

  /// The shortest chain to `target` from a root that began within the given times; or nothing.
  std::optional<std::string> chain(const node& target, double from, double until,
                                   std::optional<node_kind> kind = {}) {
    struct visit {
      step arrival;
      std::size_t previous;
    };
    std::vector<visit> visits;
    std::vector<const activity*> starts;
    std::unordered_set<const node*> seen;
    for (const activity& root : roots_) {
      if (root.since < from || root.since >= until ||
          kind.value_or(root.subject->kind) != root.subject->kind)
        continue;
      visits.push_back({{root.subject, step::reason::blocked}, visits.size()});
      starts.push_back(&root);
      seen.insert(root.subject.get());
    }
    auto found =
        std::ranges::find(visits, &target, [](const visit& v) { return v.arrival.to.get(); });
    std::size_t last =
        found == visits.end() ? SIZE_MAX : static_cast<std::size_t>(found - visits.begin());
    for (std::size_t i = 0; i < visits.size() && last == SIZE_MAX; ++i) {
      for (step& next : walker_.steps_from(*visits[i].arrival.to)) {
        if (!seen.insert(next.to.get()).second) continue;
        if (next.to.get() == &target) last = visits.size();
        visits.push_back({std::move(next), i});
      }
    }
    if (last == SIZE_MAX) return std::nullopt;

    std::vector<step> path;
    for (; last >= starts.size(); last = visits[last].previous)
      path.push_back(visits[last].arrival);
    std::ranges::reverse(path);
    return fmt::format("{},\n    which {}.\n", describe_path(*starts[last]->subject, path),
                       describe_state(*starts[last], now));
  }

  /// What follows the name of a wait's target.
  std::string ending(const node& target) {
    return chain(target, 0, now + 1)
        .value_or(",\n    which waits its turn for a core, a device or a copy.\n");
  }

  std::string summary(context& runtime) const {
    std::string text = fmt::format("  Unfinished tasks: {}.\n", runtime.backlog());
    std::size_t running = 0;
    for (const activity& each : roots_) {
      if (each.subject->owner != &runtime || each.subject->kind != node_kind::task) continue;
      if (++running > most_listed) continue;
      text +=
          fmt::format("  Running: {} {}.\n", describe(*each.subject), describe_state(each, now));
    }
    for (progress_source* const each : runtime.progress_sources() | std::views::reverse)
      text += each->explain();
    text += describe_refusal();
    if (running == 0) text += "  Nothing is running.\n";
    if (running > most_listed) text += fmt::format("  And {} more.\n", running - most_listed);
    return text;
  }

  std::string next_in_line(const context& runtime) const {
    std::vector<handle<node>> starts(roots_.size());
    std::ranges::transform(roots_, starts.begin(), &activity::subject);
    std::string text;
    std::size_t count = 0;
    for (const handle<node>& each : nodes_behind(std::move(starts), 4 * most_listed)) {
      if (each->kind != node_kind::task || each->owner != &runtime || ++count > most_listed)
        continue;
      text += fmt::format("  Not started: {}.\n", describe(*each));
    }
    return text;
  }

  const double now = coarse_now();
  const std::vector<blocked_thread> threads;

private:
  graph_walker walker_;
  /// Oldest first.
  std::vector<activity> roots_;
};

/// Only the stack of the thread that reports can be read, which is the one that has waited longest.
const char* describe_loader_lock() noexcept {
  return called_from_dlopen() || called_from_dlclose()
             ? "  A thread waits inside dlopen or dlclose, and so holds the dynamic loader's lock. "
               "A "
               "task needs that\n  to load a library, or to make a thread_local that has a "
               "destructor.\n"
             : "";
}

struct overdue_wait {
  std::uint64_t id;
  /// Whether the runtime has ended any task within the period.
  bool runtime_moves;
};

std::vector<overdue_wait> take_overdue(double now) {
  std::vector<overdue_wait> overdue;
  const std::lock_guard lock(registry().mutex);
  for (const auto& [id, each] : registry().by_id) {
    if (each->report_period == 0 || each->reported) continue;
    const double period = each->owner->config.stall;
    if (const std::uint64_t retired = each->owner->retired(); retired != each->retired) {
      each->retired = retired;
      each->retired_since = now;
    }
    if (now < each->report_at) continue;
    overdue.push_back({id, now - each->retired_since < period});
    each->report_at = now + (period / 4);
  }
  return overdue;
}

/// Each report doubles the time until the next, for every wait on that runtime.
void postpone_reports(const context& runtime, double now) {
  const std::lock_guard lock(registry().mutex);
  for (const auto& [id, each] : registry().by_id) {
    if (each->owner.get() != &runtime) continue;
    each->report_period *= 2;
    each->report_at = now + each->report_period;
  }
}

} // namespace

void report_stalls() {
  const std::vector<overdue_wait> overdue = take_overdue(coarse_now());
  if (overdue.empty()) return;
  survey look;
  std::unordered_set<const context*> reported;
  for (const auto& [id, runtime_moves] : overdue) {
    const auto thread = std::ranges::lower_bound(look.threads, id, {}, &blocked_thread::id);
    if (thread == look.threads.end() || thread->id != id) continue;
    context& runtime = *thread->owner;
    if (reported.contains(&runtime)) continue;
    const double cutoff = look.now - runtime.config.stall;
    // The old roots first: a healthy run has none, so it pays for no walk.
    // Tasks that keep submitting their successors do start all the time, but that is no progress.
    std::optional<std::string> chain = look.chain(*thread->target, 0, cutoff, node_kind::sync);
    if (!chain) {
      chain = look.chain(*thread->target, 0, cutoff);
      if (!chain && runtime_moves) continue;
      if (look.chain(*thread->target, cutoff, look.now + 1)) continue;
    }

    reported.insert(&runtime);
    postpone_reports(runtime, look.now);
    runtime.report(
        fmt::format("quiesce: stall: a wait of {:.1f} s has seen no progress for {} s or more, "
                    "and goes on.\n  {}{}{}{}",
                    look.now - thread->since, runtime.config.stall, describe_wait(*thread),
                    chain ? *chain : look.ending(*thread->target), look.summary(runtime),
                    describe_loader_lock()));
  }
}

std::string explain_wait(context& runtime, node& target) {
  survey look;
  return fmt::format("  It waited for {}{}{}{}", describe(target), look.ending(target),
                     look.summary(runtime), look.next_in_line(runtime));
}

void report_stall(context& runtime, const char* call, location where, node& target, double waited) {
  runtime.report(fmt::format(
      "quiesce: stall: a wait of {:.1f} s has seen no progress for {} s or more, and goes on.\n"
      "  It is {} at {}.\n{}",
      waited, runtime.config.stall, call, describe(where), explain_wait(runtime, target)));
}

std::string explain_waiter(std::uint64_t id) {
  survey look;
  const auto thread = std::ranges::find(look.threads, id, &blocked_thread::id);
  if (thread == look.threads.end()) return {};
  std::string text = describe_wait(*thread) + look.ending(*thread->target);
  text.pop_back();
  // The other ranks may be waiting for what it holds.
  for (const handle<node>& held : thread->holdings) {
    const std::vector<handle<node>> behind = nodes_behind({held}, 4096);
    const auto send = std::ranges::find(behind, node_kind::message,
                                        [](const handle<node>& each) { return each->kind; });
    if (send == behind.end()) continue;
    text += fmt::format("\n    Meanwhile it holds {}, and {} has to wait for that.",
                        describe(*held), describe(**send));
  }
  return text;
}

std::string explain_runtime(context& runtime) {
  survey look;
  std::string text;
  std::size_t waits = 0;
  for (const blocked_thread& thread : look.threads) {
    if (thread.owner.get() != &runtime || ++waits > most_listed) continue;
    text += fmt::format("  For {:.1f} s, {}{}", look.now - thread.since, describe_wait(thread),
                        look.ending(*thread.target));
  }
  if (waits > most_listed) text += fmt::format("  And {} more waits.\n", waits - most_listed);
  return text + look.summary(runtime);
}

} // namespace quiesce::detail
