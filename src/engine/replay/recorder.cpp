#include "engine/replay/recorder.hpp"

#include "engine/submit/submit.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

namespace quiesce::detail {

recorder::recorder(handle<context> owner, segment_registry& segments, location where)
    : graph_(recorded_graph::make(std::move(owner), segments, where)),
      never_runs_(make_failure(
          std::make_exception_ptr(usage_error(fmt::format(
              "the event of a task that was recorded at {} is only for `after` within that "
              "recording; use the event of graph::submit",
              describe(where)))),
          "a recorded task")),
      outer_(std::exchange(this_thread.recording, this)) {}

event recorder::add(const task_settings& settings, std::span<const use> accesses,
                    const body_table& table, void* closure, location where) {
  context& owner = *graph_->owner;
  if (settings.owner != &owner) {
    refuse_task(where, fmt::format("is for another runtime than the recording at {}",
                                   describe(graph_->where)));
  }
  if (graph_->tasks.size() == UINT32_MAX / 2) refuse_task(where, "is one too many for a recording");
  owner.keep_loaded(&table);
  task_settings kept = settings;
  std::vector<event> sources = std::exchange(kept.more_after, {});
  sources.insert(sources.begin(), std::exchange(kept.first_after, {}));
  std::vector<std::uint32_t> after;
  for (event& each : sources) {
    const node* const source = internals::state(each).get();
    if (source && is_recorded_event(*source)) {
      if (source->cause.get() != never_runs_.get())
        std::rethrow_exception(source->cause->exception);
      after.push_back(static_cast<std::uint32_t>(source->sequence));
    } else if ((source && source->outcome != status::done) ||
               internals::runs_at(each).cluster != 0) {
      kept.more_after.push_back(std::move(each));
    }
  }
  auto token = handle<node>::adopt(make_node(owner, node_kind::promise, {}, where));
  token->sequence = graph_->tasks.size();
  token->internal = true;
  token->cause = never_runs_;
  token->outcome = status::cancelled;
  graph_->tasks.emplace_back(std::move(kept), accesses, table, closure, where).after =
      std::move(after);
  return internals::make<event>(std::move(token));
}

} // namespace quiesce::detail
