#include "engine/replay/segment_run.hpp"

#include "engine/replay/cpu_crew.hpp"
#include "engine/replay/device_capture.hpp"
#include "engine/replay/dissolve.hpp"
#include "engine/submit/graph_edit.hpp"
#include "engine/submit/submit.hpp"

#include <quiesce/error.hpp>

namespace quiesce::detail {
namespace {

/// In seconds: how long a segment may be stuck.
constexpr double patience = 0.003;

constinit thread_local node* ending = nullptr;

/// A segment's closure.
struct segment_closure {
  std::shared_ptr<const void> graph;
  std::shared_ptr<const void> plan;
  std::shared_ptr<segment_run> run;
  segment_registry* registry;
  segment_registry::entry entry;
  /// Set if it ends on a thread that may run no user code.
  node* ends_briefly = nullptr;
};

segment_closure& closure_of(const node& task) noexcept {
  return *static_cast<segment_closure*>(task.payload());
}

void destroy_closure_of_segment(void* payload) noexcept {
  auto& closure = *static_cast<segment_closure*>(payload);
  if (closure.run) closure.registry->remove(closure.entry);
  ending = closure.ends_briefly;
  closure.~segment_closure();
  ending = nullptr;
}

template <std::size_t Kind>
void launch_segment(void* closure, void* /*context*/, std::span<const buffer> buffers) {
  static_cast<segment_closure*>(closure)->run->launch(Kind, buffers);
}

/// No worker ever runs such a task's body.
constexpr body_table segment_table{
    .run = {nullptr, launch_segment<1>, launch_segment<2>, launch_segment<3>},
    .kinds = every_kind,
    .move =
        [](void* from, void* to) {
          ::new (to) segment_closure(std::move(*static_cast<segment_closure*>(from)));
        },
    .destroy = destroy_closure_of_segment,
    .size = sizeof(segment_closure),
    .alignment = alignof(segment_closure),
    .is_segment = true};
/// The same for the CPU alone, which also takes objects.
constexpr body_table cpu_segment_table = [] {
  body_table table = segment_table;
  table.kinds = cpu_only;
  return table;
}();

/// A member that heals data has to do so before the next one reads it.
bool has_poison(const node& task) noexcept {
  return std::ranges::any_of(task.uses(),
                             [](const edge& use) { return use.target->poison.load() != nullptr; });
}

enum class allowed : std::uint8_t { nothing, reading, all };

/// What a member could do now, in the place of its segment's use.
allowed allowed_by(const edge& use, access_queue::frontier_kind frontier) noexcept {
  const access_queue& queue = use.target->queue;
  const std::lock_guard lock(use.target->queue.lock);
  if (queue.has_granted(frontier, use)) return allowed::all;
  const edge* const last = use.earlier();
  const bool follows_readers =
      last && last->how == mode::read && queue.has_granted(frontier, *last);
  return follows_readers ? allowed::reading : allowed::nothing;
}

/// Takes one more count, unless there is none left.
bool add_count(std::atomic<std::uint32_t>& count) noexcept {
  std::uint32_t left = count.load();
  while (left > 0 && !count.compare_exchange_weak(left, left + 1)) {
  }
  return left > 0;
}

} // namespace

node* ending_segment() noexcept { return ending; }

void start_beside(node& fence, const handle<node>& task) noexcept {
  graph_edit edit(*task->owner);
  task->fence = &fence;
  fence.pending.fetch_add(1, std::memory_order_relaxed); // The caller's own count keeps it open.
  edit.link(*task);
  edit.owner.returned.fetch_add(1, std::memory_order_release);
}

std::optional<event> submit_segment(std::shared_ptr<const void> graph,
                                    std::shared_ptr<const void> plan,
                                    const std::shared_ptr<segment>& bundle,
                                    segment_registry& registry) {
  const auto run = std::make_shared<segment_run>(bundle);
  const bool stays_on_cpu = bundle->settings.kinds == cpu_only;
  task_settings settings = bundle->settings;
  settings.brief_launch = !stays_on_cpu && std::ranges::all_of(bundle->thread_checks,
                                                               [](auto check) { return check(); });
  segment_closure closure{std::move(graph), std::move(plan), run, &registry, registry.add(run)};
  try {
    handle<node> task =
        submit_here(settings, bundle->accesses, stays_on_cpu ? cpu_segment_table : segment_table,
                    &closure, bundle->where);
    run->introduce(*task);
    return internals::make<event>(std::move(task));
  } catch (const usage_error&) {
    if (closure.run) registry.remove(closure.entry);
    bundle->last_reason = "some of their data had not been written, or could not be used";
    return std::nullopt;
  } catch (...) {
    if (closure.run) registry.remove(closure.entry);
    throw;
  }
}

bool take_over_segment(node& task) noexcept {
  segment_closure& closure = closure_of(task);
  // The task may end, on another thread, before this returns.
  if (std::shared_ptr<segment_run>(closure.run)->take_over(task)) return true;
  if (!task.cause && !inherited_failure(task)) closure.ends_briefly = &task;
  return false;
}

std::uint64_t segment_run::progress() noexcept {
  const std::lock_guard lock(mutex_);
  return crew_ ? crew_->progress() : 0;
}

void segment_run::introduce(node& task) noexcept {
  const std::lock_guard lock(mutex_);
  task_ = &task;
}

bool segment_run::take_over(node& task) noexcept {
  lock_type lock(mutex_);
  if (is_over()) return false;
  task_ = &task;
  const bool is_launched = task.path == route::launched;
  if (is_launched ? task.cause || inherited_failure(task)
                  : will_not_run(task) || has_poison(task)) {
    task.pending = 1;
    dissolve_held(lock, is_launched && !is_enqueued_
                            ? "they could not be captured"
                            : "there was an error, or they were cancelled");
    return true;
  }
  phase_ = is_launched ? phase::over : phase::running;
  if (is_launched) return false;
  const auto crew = crew_ = std::make_shared<cpu_crew>(shared_from_this(), task);
  // Once the lock has gone it may be dissolved, and end.
  node& fence = *task.fence;
  ++fence.pending;
  lock.unlock();
  crew->start();
  ready_list ready;
  count_down(fence, ready);
  dispatch(ready);
  return true;
}

void segment_run::launch(std::size_t kind, std::span<const buffer> buffers) {
  job& work = *this_thread.current_task()->work;
  work.tasks = 0;
  launch_captured(*bundle_, work, kind, buffers);
  work.tasks = bundle_->size();
  is_enqueued_ = true;
}

void segment_run::finish(double seconds) noexcept {
  lock_type lock(mutex_);
  if (is_over()) return;
  phase_ = phase::over;
  const std::shared_ptr<cpu_crew> crew = std::move(crew_);
  node& task = *task_;
  crew->learn(seconds);
  lock.unlock();
  ++bundle_->runs_on_cpu;
  bundle_->calls_in_a_row.store(0, std::memory_order_relaxed); // It is only a hint.
  runtime_of(task).workers.count_run(task.flops, bundle_->size());
  if (task.work) runtime_of(task).devices->finish_on_cpu(task, seconds);
  task.path = route::launched;
  ready_list ready;
  ready.push(task);
  dispatch(ready);
}

/// Leaves the task with a count of `pending` that is ours, and keeps the devices from getting it.
bool segment_run::hold() noexcept {
  if (phase_ == phase::running) {
    task_->pending = 1;
    return true;
  }
  return add_count(task_->offered ? task_->unissued : task_->pending);
}

bool segment_run::dissolve(const char* reason) noexcept {
  lock_type lock(mutex_);
  if (is_over()) return false;
  if (!task_) return true;
  if (!hold()) return false;
  dissolve_held(lock, reason);
  return true;
}

void segment_run::dissolve_held(lock_type& lock, const char* reason) noexcept {
  node& task = *task_;
  const auto owner = handle<context>::share(task.owner);
  const std::shared_ptr<cpu_crew> crew = std::move(crew_);
  bundle_->last_reason = reason;
  ++bundle_->passed_over;
  std::vector<member_state> states(bundle_->size(),
                                   is_enqueued_ ? member_state::launched : member_state::waiting);
  if (crew) crew->stop(states);
  if (task.work && task.path == route::host) runtime_of(task).devices->finish_on_cpu(task, -1);
  ready_list ready;
  const handle<failure> cause = std::move(task.cause);
  const std::vector<node*> running =
      replace_by_members(task, *bundle_, states, is_enqueued_ ? cause.get() : nullptr, ready);
  if (crew) crew->hand_over(states, running);
  phase_ = phase::over;
  lock.unlock();
  count_down(task, ready);
  dispatch_submitted(ready, *owner);
}

/// Whether a member could start, were it a task of its own. The previous replay has to be out of
/// the way, or that would be so in every loop.
bool segment_run::holds_ready_member() const noexcept {
  const auto frontier = task_->offered ? access_queue::issued : access_queue::finished;
  if (allowed_by(task_->uses().back(), frontier) != allowed::all) return false;
  std::vector<allowed> by_access;
  for (const edge& use : task_->uses()) {
    if (!use.joined) by_access.push_back(allowed::all);
    by_access.back() = std::min(by_access.back(), allowed_by(use, frontier));
  }
  const auto is_allowed = [&](segment::argument each) {
    return by_access[each.index] >= (writes(each.how) ? allowed::all : allowed::reading);
  };
  for (std::size_t i = 0; i < bundle_->size(); ++i) {
    if (bundle_->predecessors_of(i).empty() &&
        std::ranges::all_of(bundle_->arguments_of(i), is_allowed))
      return true;
  }
  return false;
}

void segment_run::dissolve_if_stuck() noexcept {
  lock_type lock(mutex_);
  if (is_over() || !task_) return;
  const std::uint64_t progress = crew_ ? crew_->progress() : holds_ready_member() ? 0 : UINT64_MAX;
  const double now = coarse_now();
  if (std::exchange(progress_, progress) != progress || progress == UINT64_MAX) looked_at_ = now;
  if (now - looked_at_ < patience || !hold()) return;
  const char* const reason =
      crew_ ? "one of them took milliseconds" : "only some of them were ready";
  if (crew_) bundle_->suspend(reason);
  dissolve_held(lock, reason);
}

} // namespace quiesce::detail
