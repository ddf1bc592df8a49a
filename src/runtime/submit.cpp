// Turns what the builder has gathered into a node of the graph.
#include "runtime/core.hpp"
#include "runtime/data.hpp"
#include "runtime/lifecycle.hpp"
#include "schedule/sequencer.hpp"
#include "schedule/worker.hpp"
#include "trace/tracer.hpp"

#include <quiesce/error.hpp>

#include <fmt/core.h>

#include <cmath>

namespace quiesce::detail {
namespace {

[[noreturn]] void refuse_task(location where, std::string_view reason) {
  throw usage_error(fmt::format("the task at {} {}", describe(where), reason));
}

/// The kinds of device that are present, that the task has a body for, and that it may run on.
[[gnu::noinline]] std::uint8_t usable_kinds(const task_settings& settings, const body_table& table,
                                            location where) {
  std::uint8_t present = 0;
  for (const device& each : settings.owner->device_list) {
    if (settings.device == any_device || settings.device == each.index) {
      present |= kind_bit(each.kind);
    }
  }
  const std::uint8_t usable = present & settings.kinds & table.kinds;
  if (usable != 0) return usable;
  if ((settings.kinds & table.kinds) == 0) {
    refuse_task(where, "is pinned to a kind of device that it has no body for");
  }
  std::string names;
  for (const device& each : settings.owner->device_list) {
    names += (names.empty() ? "" : ",") + each.name;
  }
  refuse_task(where, fmt::format("can run on none of the runtime's devices ({}); `quiesce devices` "
                                 "says why one is off",
                                 names));
}

void check_settings(const task_settings& settings, location where) {
  if (settings.submitted) refuse_task(where, "comes from a builder that has been used already");
  settings.owner->check_process();
  if (settings.group && &settings.group->owner != settings.owner) {
    refuse_task(where, "is put in a group of another runtime");
  }
  if (!(settings.flops >= 0) || !std::isfinite(settings.flops)) {
    refuse_task(where, "has a flop count that is negative or not finite");
  }
}

template <class Visit> void for_each_source(const task_settings& settings, Visit&& visit) {
  if (node* const first = internals::state(settings.first_after).get()) visit(*first);
  for (const event& each : settings.more_after) {
    if (node* const source = internals::state(each).get()) visit(*source);
  }
}

void fill_uses(node& task, std::span<const use> uses) noexcept {
  const std::span<edge> edges = task.uses();
  for (std::size_t i = 0; i < uses.size(); ++i) {
    edges[i].target = uses[i].target;
    edges[i].how = uses[i].how;
    for (edge& earlier : edges.first(i)) {
      if (earlier.target != uses[i].target) continue;
      if (earlier.how != uses[i].how) earlier.how = mode::update;
      edges[i].repeated = true;
      break;
    }
  }
}

/// A task that is not in the graph yet. If it never gets there, its closure is destroyed.
class draft {
public:
  draft(node* task, void* closure) : task_(handle<node>::adopt(task)) {
    task->table->move(closure, task->payload());
  }
  draft(const draft&) = delete;
  ~draft() {
    if (task_ && task_->table->destroy) task_->table->destroy(task_->payload());
  }
  handle<node> take() noexcept { return std::move(task_); }

private:
  handle<node> task_;
};

/// Counts the task on its parent's fences where it can, and else on the open ones.
void enter_ledgers(node& task, ledger* group) {
  core& owner = *task.owner;
  const node* parent = this_thread.current_task();
  if (parent && parent->owner != &owner) parent = nullptr;
  node* const parents_group = parent ? parent->group_fence : nullptr;
  if (parents_group && group == &ledger_of(*parents_group)) group = nullptr;
  if (!parent) owner.tasks->prepare();
  if (group) group->prepare();

  if (parent) worker::count_child(*parent->fence);
  task.fence = parent ? parent->fence : owner.tasks->enter();
  if (group) {
    task.group_fence = group->enter();
  } else if (parents_group) {
    task.group_fence = parents_group;
    // Relaxed: the parent's own count keeps the fence from ending.
    parents_group->pending.fetch_add(1, std::memory_order_relaxed);
  }
}

} // namespace

handle<node> submit(const task_settings& settings, std::span<const use> uses,
                    const body_table& table, void* closure, location where) {
  check_settings(settings, where);
  core& owner = *settings.owner;
  for (const use& each : uses) {
    check_handle(owner, each, "task", where);
  }
  constexpr std::uint8_t cpu = kind_bit(device_kind::cpu);
  const bool plain = table.kinds == cpu && settings.kinds == every_kind;
  const std::uint8_t kinds = plain ? cpu : usable_kinds(settings, table, where);
  std::size_t afters = 0;
  for_each_source(settings, [&](const node& source) {
    if (inherited_pending(source)) refuse_forked();
    ++afters;
  });

  node& task = *make_node(
      owner, node_kind::task,
      {uses.size(), afters, table.size, table.alignment, settings.name, owner.trace != nullptr},
      where);
  task.table = &table;
  task.priority = settings.priority;
  task.flops = static_cast<float>(std::min(settings.flops, 1e30));
  task.device = static_cast<std::int8_t>(settings.device);
  task.kinds = kinds;
  task.always = settings.always;
  const bool sequenced = owner.config.schedule.has_value();
  task.offered = kinds != cpu && !sequenced;
  task.path = sequenced ? route::held : task.offered ? route::offered : route::host;
  fill_uses(task, uses);
  draft pending(&task, closure);

  ready_list ready;
  std::uint64_t number = 0;
  {
    std::unique_lock lock(owner.submission);
    if (owner.stopped) {
      lock.unlock();
      refuse_task(where, "was submitted to a runtime that has ended");
    }
    check_uses(task, lock);
    enter_ledgers(task, settings.group.get());

    // Nothing can fail from here on.
    for (const edge& use : task.uses()) {
      if (!use.target->written) use.target->written = true;
    }
    edge* after = task.afters().data();
    for_each_source(settings, [&after](node& source) {
      retain(&source);
      (after++)->source = &source;
    });
    task.sequence = ++owner.last_sequence;
    task.references.store(2, std::memory_order_relaxed); // Nobody else has the node yet.
    if (task.traced) owner.trace->note_submission(task);
    link(task, owner.has_devices(), ready);
    number = owner.submitted.load(std::memory_order_relaxed) + 1; // We hold the lock.
    owner.submitted.store(number, std::memory_order_release);
  }
  if (number == 1) watch_exit_again();
  if (sequenced) owner.sequencer->note_submission(task);
  if (!ready.empty()) dispatch_submitted(ready, owner);
  ++this_thread.submissions;
  owner.pressure.pace(owner, number);
  owner.returned.fetch_add(1, std::memory_order_release);
  return pending.take();
}

void flush_loan(datum* object, location where) noexcept {
  if (!object || !object->writable || !object->owner->has_devices()) return;
  const auto nothing = [](auto...) {};
  using closure = bodies<cpu_context, decltype(nothing), no_bodies>;
  closure body{{}, nothing};
  const use what{object, mode::read};
  task_settings settings;
  settings.owner = object->owner.get();
  settings.name = "flush";
  settings.always = true;
  try {
    submit(settings, {&what, 1}, body_table_of<closure>, &body, where);
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch)
    // The loan or the runtime has ended, or memory is short. The loan's end copies back anyway.
  }
}

void refuse(const char* reason) { throw usage_error(reason); }

void fail_launch(const char* reason) {
  throw device_error(fmt::format("a CUDA call or launch in {} failed: {}",
                                 describe(*this_thread.current_task()), reason));
}

} // namespace quiesce::detail
