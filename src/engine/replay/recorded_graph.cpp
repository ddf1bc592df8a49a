#include "engine/replay/recorded_graph.hpp"

#include "engine/replay/segment_run.hpp"
#include "engine/submit/graph_edit.hpp"

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

std::string counted(std::uint64_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe_segment(const replay_plan::stretch& stretch) {
  const segment& bundle = *stretch.bundle;
  std::string text = fmt::format(
      "  Tasks {} to {} run as one: {} on the CPU, and {} on a GPU with {}.", stretch.first + 1,
      stretch.first + stretch.count, counted(bundle.runs_on_cpu, "time"),
      counted(bundle.launches, "time"), counted(bundle.captures, "capture"));
  if (const char* const reason = bundle.last_reason) {
    text += fmt::format(" In {} they went one by one, last because {}.",
                        counted(bundle.passed_over, "replay"), reason);
  }
  return text + "\n";
}

} // namespace

recorded_graph::recorded_graph(handle<context> runtime, segment_registry& segments,
                               location at) noexcept
    : owner(std::move(runtime)), where{lasting_text(at.file), at.line}, segments_(segments) {}

std::shared_ptr<recorded_graph> recorded_graph::make(handle<context> owner,
                                                     segment_registry& segments, location where) {
  const auto destroy = [](recorded_graph* graph) {
    if (graph->owner->forked()) return;
    std::unique_ptr<recorded_graph> owned(graph);
    // The closures' destructors are user code.
    if (const node* const last = ending_segment()) {
      start_beside(*last->fence, make_internal_task(*last->owner, "end of a graph", 0, graph->where,
                                                    [kept = std::move(owned)] {}));
    }
  };
  return {new recorded_graph(std::move(owner), segments, where), destroy};
}

std::shared_ptr<const replay_plan> recorded_graph::current_plan() {
  const auto on_misfit = [this](const recorded_task& task, const std::string& reason) {
    std::shared_ptr<const replay_plan> outdated;
    const std::lock_guard lock(mutex_);
    if (misfits_.try_emplace({&task.table, task.where.line}, reason).second) outdated.swap(plan_);
  };
  std::unique_lock lock(mutex_);
  while (!plan_) {
    const misfit_table known = misfits_;
    lock.unlock();
    auto made = std::make_shared<const replay_plan>(*owner, tasks, known, where, on_misfit);
    lock.lock();
    if (!plan_ && known.size() == misfits_.size()) plan_ = std::move(made);
  }
  return plan_;
}

/// With no tokens, so that the tasks can take a parent's place, or be recorded again.
void recorded_graph::submit_plainly(std::vector<event>& submitted) {
  ++plain_replays_;
  for (const recorded_task& each : tasks) {
    std::vector<event> earlier;
    earlier.reserve(each.after.size());
    for (const std::uint32_t source : each.after) earlier.push_back(submitted[source]);
    submitted.push_back(each.submit({}, earlier));
  }
}

void recorded_graph::submit_by_plan(std::vector<event>& submitted) {
  const std::shared_ptr<const replay_plan> plan = current_plan();
  for (const replay_plan::stretch& each : plan->stretches) {
    if (each.bundle) segments_.pace(*each.bundle);
  }
  std::unique_lock turn(tokens_mutex_, std::defer_lock);
  if (plan->has_tokens()) turn.lock();
  const bool is_held_up = plan->may_be_held_up(*owner);
  // For each stretch that went one by one: its first task's number, and where its events start.
  std::map<std::size_t, std::size_t> starts;
  const auto event_of = [&](std::size_t task) {
    const auto& [first, at] = *std::prev(starts.upper_bound(task));
    return submitted[at + task - first];
  };
  for (const auto& [first, count, bundle, reason] : plan->stretches) {
    if (bundle) {
      if (is_held_up) bundle->last_reason = "a view or a promise could have held some of them up";
      if (std::optional<event> whole =
              !is_held_up && bundle->takes_replay()
                  ? submit_segment(shared_from_this(), plan, bundle, segments_)
                  : std::nullopt) {
        submitted.push_back(std::move(*whole));
        continue;
      }
      ++bundle->passed_over;
    }
    if (starts.empty() ||
        starts.rbegin()->second + first - starts.rbegin()->first != submitted.size())
      starts.emplace(first, submitted.size());
    for (const planned_task& each : std::span(plan->tasks).subspan(first, count)) {
      std::vector<event> earlier(each.after.size());
      std::ranges::transform(each.after, earlier.begin(), event_of);
      submitted.push_back(each.task->submit(each.tokens, earlier));
    }
  }
}

event recorded_graph::join(std::vector<event> submitted, location at) {
  if (submitted.empty()) return {};
  if (const node* const only = internals::state(submitted.front()).get();
      submitted.size() == 1 && only && only->kind == node_kind::task && only->table->is_segment) {
    return submitted.front();
  }
  task_settings settings;
  settings.owner = owner.get();
  settings.name = "end of a replay";
  settings.more_after = std::move(submitted);
  settings.internal = 0;
  auto keep = [graph = shared_from_this()] {};
  using closure_type = bodies<cpu_context, decltype(keep), no_bodies>;
  closure_type closure{{}, std::move(keep)};
  return runtime_of(*owner).resubmit(settings, {}, body_table_of<closure_type>, &closure, at);
}

event recorded_graph::submit(location at) {
  owner->check_process();
  std::vector<event> submitted;
  try {
    this_thread.recording || this_thread.current_task() ? submit_plainly(submitted)
                                                        : submit_by_plan(submitted);
  } catch (...) {
    join(std::move(submitted), at);
    throw;
  }
  return join(std::move(submitted), at);
}

std::string recorded_graph::report() {
  owner->check_process();
  const std::shared_ptr<const replay_plan> plan = current_plan();
  std::string text = fmt::format("The graph recorded at {} has {}.\n", describe(where),
                                 counted(tasks.size(), "task"));
  if (const std::uint64_t count = plain_replays_; count > 0) {
    text += fmt::format("  They all went one by one in {} inside a task or a recording.\n",
                        counted(count, "replay"));
  }
  constexpr std::size_t most_segments = 16;
  std::size_t segments = 0;
  std::map<std::string, std::pair<const recorded_task*, std::size_t>> by_reason;
  for (const replay_plan::stretch& each : plan->stretches) {
    if (!each.bundle) {
      by_reason.try_emplace(each.reason, &tasks[each.first], 0).first->second.second += each.count;
    } else if (++segments <= most_segments) {
      text += describe_segment(each);
    }
  }
  if (segments > most_segments)
    text += fmt::format("  So do {} more runs of tasks.\n", segments - most_segments);
  for (const auto& [reason, found] : by_reason) {
    text += fmt::format("  Submitted one by one: {}, from {} on, which {}.\n",
                        counted(found.second, "task"), found.first->description(), reason);
  }
  return text;
}

} // namespace quiesce::detail
