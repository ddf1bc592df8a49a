#include "engine/wait/wait.hpp"

#include "base/process/exit_flag.hpp"
#include "base/threads/thread_id.hpp"
#include "engine/graph/context.hpp"
#include "engine/graph/dispatch.hpp"
#include "engine/graph/funnelled.hpp"
#include "engine/graph/graph.hpp"
#include "engine/graph/view_state.hpp"
#include "engine/trace/tracer.hpp"
#include "engine/wait/child_tasks.hpp"
#include "engine/wait/deadlock.hpp"
#include "engine/wait/exit_wait.hpp"
#include "engine/wait/registry.hpp"
#include "engine/wait/stall.hpp"

#include <quiesce/error.hpp>
#include <quiesce/graph.hpp>
#include <quiesce/interruption.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>

namespace quiesce::detail {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

/// Before sleeping. A task spins for less, since its core could be running another.
constexpr auto thread_spin = 20us;
constexpr auto task_spin = 5us;
/// The first scan comes soon, in case the wait is a plain mistake, and later ones less often.
constexpr clock::duration first_scan = 5ms;
constexpr clock::duration slowest_scan = 100ms;
constexpr clock::duration interrupt_period = 50ms;

bool may_be_interrupted(const wait_request& request) noexcept {
  return this_thread.interrupt_check && !request.in_destructor && !request.never_yields &&
         !request.quiet;
}

/// Returns the target's runtime if the calling thread could be of use there.
handle<context> hurry(node& target) noexcept {
  const std::lock_guard lock(target.lock);
  if (target.ended()) return {};
  const std::span<progress_source* const> sources = target.owner->progress_sources();
  for (progress_source* const each : sources) each->hurry();
  const bool is_of_use = !this_thread.role &&
                         (target.owner->has_devices() || target.owner->in_cluster()) &&
                         std::ranges::any_of(sources, &progress_source::has_use_for_waiters);
  return handle<context>::share(is_of_use ? target.owner : nullptr);
}

void spin_with_sources(const context& owner, const wait_request& request) noexcept {
  const bool is_patient = !request.deadline && !may_be_interrupted(request) &&
                          !request.in_destructor && !this_thread.current_task();
  for (progress_source* const each : owner.progress_sources()) {
    each->spin_for({request.target, request.call, request.where,
                    request.deadline.value_or(clock::time_point::max()), is_patient,
                    request.quiet});
  }
}

/// Runs what the target needs, and spins briefly. True if it has been reached.
bool wait_awake(const wait_request& request, bool& has_spun) noexcept {
  execution_role* const role =
      request.deadline || may_be_interrupted(request) ? nullptr : this_thread.role;
  clock::time_point give_up{};
  if (const handle<context> owner =
          reached(request.target) ? handle<context>{} : hurry(request.target);
      owner && !exit_begun && !std::exchange(has_spun, true)) {
    spin_with_sources(*owner, request);
  }
  for (int spins = 0; !reached(request.target); ++spins) {
    if (role && role->help(request.target)) {
      spins = -1;
    } else if (spins < 64) {
      cpu_pause();
    } else {
      drive_funnelled();
      const clock::time_point now = clock::now();
      if (spins == 64) {
        give_up = std::min(now + (this_thread.role ? task_spin : thread_spin),
                           request.deadline.value_or(clock::time_point::max()));
      }
      if (now >= give_up) return reached(request.target);
      cpu_pause();
    }
  }
  return true;
}

void wake_waiters(const node* target) noexcept {
  wait_registry& all = registry();
  const std::lock_guard lock(all.mutex);
  const auto [first, last] = all.by_target.equal_range(target);
  for (auto each = first; each != last; ++each) each->second->wake_up.notify_one();
}

/// Tells the runtime's progress sources that the calling thread sleeps until `target` is reached.
class announced_wait {
public:
  announced_wait(const context& owner, node& target) : sources_(owner.progress_sources()) {
    for (progress_source* const each : sources_) each->begin_wait(target);
  }
  announced_wait(const announced_wait&) = delete;
  ~announced_wait() {
    for (progress_source* const each : sources_) each->end_wait();
  }

private:
  std::span<progress_source* const> sources_;
};

std::string thread_name(const context& owner) {
  const std::string name = kernel_thread_id() == getpid()
                               ? "the main thread"
                               : fmt::format("thread {}", kernel_thread_id());
  return owner.in_cluster() ? fmt::format("{} of rank {}", name, owner.rank()) : name;
}

/// Shows in the trace when a task on the CPU is waiting, and not working.
class traced_wait {
public:
  explicit traced_wait(const wait_request& request) noexcept : request_(request) {
    const node* const task = this_thread.current_task();
    if (!task || !task->traced || task->path != route::host || reached(request.target)) return;
    trace_ = task->owner->trace.get();
    start_ = trace_now();
  }
  traced_wait(const traced_wait&) = delete;
  ~traced_wait() {
    if (trace_) trace_->note_wait(request_.call, request_.where, start_);
  }

private:
  const wait_request& request_;
  tracer* trace_ = nullptr;
  double start_ = 0;
};

/// Keeps a waiter in the registry. The mutex is held at both ends.
class registration {
public:
  explicit registration(waiter& self) : self_(self) {
    wait_registry& all = registry();
    self.id = ++all.last_id;
    all.by_id.emplace(self.id, &self);
    all.by_target.emplace(&self.request.target, &self);
  }
  registration(const registration&) = delete;
  ~registration() {
    wait_registry& all = registry();
    const bool was_oldest = all.by_id.begin()->second == &self_;
    all.by_id.erase(self_.id);
    auto entry = all.by_target.equal_range(&self_.request.target).first;
    while (entry->second != &self_) ++entry;
    all.by_target.erase(entry);
    if (was_oldest && !all.by_id.empty()) all.by_id.begin()->second->wake_up.notify_one();
  }

private:
  waiter& self_;
};

/// Looks at every waiter of the process. Called with the mutex, which it releases meanwhile.
void scan_waiters(std::unique_lock<std::mutex>& lock, const wait_request& own) noexcept {
  wait_registry& all = registry();
  if (std::exchange(all.scanning, true)) return;
  std::vector<handle<context>> runtimes;
  // A cycle is closed only by a thread that blocks, by a submission, or when the copy of a view
  // that left it in doubt goes.
  std::uint64_t state = all.last_id + all.dropped_copies;
  for (const auto& [id, each] : all.by_id) {
    if (std::ranges::find(runtimes, each->owner.get(), &handle<context>::get) != runtimes.end())
      continue;
    runtimes.push_back(each->owner);
    state = (state * 0x9e3779b97f4a7c15) + each->owner->submitted.load();
  }
  const bool changed = state != all.searched_state;
  lock.unlock();
  for (const handle<context>& runtime : runtimes) {
    for (progress_source* const each : runtime->progress_sources()) each->nudge();
  }
  const bool found = changed && resolve_deadlocks(own);
  report_stalls();
  runtimes.clear();
  lock.lock();
  if (changed && !found) all.searched_state = state;
  all.scanning = false;
}

/// Sleeps until the target is reached, the deadline has passed, or there is a verdict.
/// Returns false in the second case.
bool sleep_until(waiter& self, optional_deadline until) {
  wait_registry& all = registry();
  const wait_request& request = self.request;
  const clock::time_point deadline = until.value_or(clock::time_point::max());
  std::unique_lock lock(all.mutex);
  const registration registered(self);
  for (bool polls = true; !reached(request.target) && !self.verdict;) {
    optional_nap nap;
    if (polls) {
      lock.unlock();
      nap = drive_funnelled();
      lock.lock();
      polls = nap.has_value();
      if (reached(request.target) || self.verdict) break;
    }
    const clock::time_point now = clock::now();
    if (now >= deadline) return false;
    const clock::time_point wake_at = !nap ? deadline
                                      : std::exchange(self.has_to_poll, false)
                                          ? now
                                          : std::min(deadline, now + *nap);
    const auto rest_until = [&](clock::time_point end) {
      if (end == clock::time_point::max()) return self.wake_up.wait(lock);
      if (end > now) self.wake_up.wait_until(lock, end);
    };
    if (all.by_id.begin()->second != &self) {
      rest_until(wake_at);
      continue;
    }
    // The time of the next scan is shared, so that a run of short waits cannot put it off.
    if (now < all.scan_at) {
      rest_until(std::min(wake_at, all.scan_at));
    } else if (all.by_id.size() == 1 && coarse_now() - self.since < 0.002) {
      all.scan_period = first_scan;
      all.scan_at = now + first_scan;
    } else {
      scan_waiters(lock, request);
      const clock::time_point end = clock::now();
      all.scan_period = std::clamp(2 * all.scan_period, first_scan, slowest_scan);
      all.scan_at = end + std::max(all.scan_period, (end - now) / 2);
    }
  }
  return true;
}

/// The check is user code, so the waiter leaves the registry for it.
void sleep(waiter& self) {
  const optional_deadline deadline = self.request.deadline;
  if (may_be_interrupted(self.request) && !self.owner->in_cluster()) {
    while (!deadline || *deadline - clock::now() > interrupt_period) {
      if (sleep_until(self, clock::now() + interrupt_period)) return;
      (*this_thread.interrupt_check)();
    }
  }
  sleep_until(self, deadline);
}

child_tasks* children_of(const frame* body) noexcept {
  return body ? body->children.load(std::memory_order_acquire) : nullptr;
}

/// `parent` is on this thread's stack.
void release_held(node& child, const node& parent) {
  const frame* each = this_thread.frames;
  while (each->task() != &parent) each = each->outer;
  if (child_tasks* const children = children_of(each->body)) return children->release(child);
  ready_list ready; // The wait is in the destructor of its closure.
  release_child(child, parent, ready);
  dispatch(ready);
}

wait_end wait_until_reached(const wait_request& request) {
  const traced_wait shown(request);
  for (bool has_spun = false; !wait_awake(request, has_spun);) {
    if (request.deadline && clock::now() >= *request.deadline) return wait_end::timed_out;
    const handle<context> owner = watch(request.target, wake_waiters);
    if (!owner) break;
    if (request.in_destructor && exiting() && !leaves_exit_to_ranks(*owner)) {
      return wait_at_exit(*owner, request.target) ? wait_end::reached : wait_end::abandoned;
    }
    if (owner->has_devices() && !this_thread.role && !std::exchange(has_spun, true)) {
      spin_with_sources(*owner, request);
      continue;
    }

    const double now = coarse_now();
    waiter self{request, owner, thread_name(*owner), used_stack(), &this_thread, this_thread.frames,
                now};
    self.report_period = request.quiet ? 0 : self.owner->config.stall;
    self.report_at = now + self.report_period;
    self.retired = self.owner->retired();
    self.retired_since = now;
    {
      const announced_wait announced(*self.owner, request.target);
      const blocking_scope blocked(request.deadline ? blocking::briefly : blocking::until_woken);
      sleep(self);
    }
    if (!self.verdict) continue;
    if (self.verdict->child) {
      release_held(*self.verdict->child, *self.verdict->held);
      continue;
    }
    if (!request.in_destructor) throw deadlock_error(self.verdict->explanation);
    if (!break_deadlock(*self.owner, request, *self.verdict)) return wait_end::own_task;
  }
  return wait_end::reached;
}

} // namespace

optional_deadline deadline_after(std::chrono::duration<double> limit) {
  if (std::isnan(limit.count())) throw usage_error("the time limit of a wait is not a number");
  const std::chrono::duration<double> clamped(std::clamp(limit.count(), 0.0, 365.0 * 86400));
  return clock::now() + std::chrono::ceil<clock::duration>(clamped);
}

wait_end wait(const wait_request& request) {
  if (inherited_pending(request.target)) refuse_forked();
  if (!leave_bundle() && !request.in_destructor && !request.never_yields) refuse_captured_call();
  const unrecorded paused; // A loan may end inside a recording, and this thread run tasks.
  const frame* const body =
      request.reclaims && !request.never_yields ? this_thread.current_body() : nullptr;
  if (child_tasks* const children = children_of(this_thread.current_body()))
    children->release_for(request.target);
  const wait_end end = wait_until_reached(request);
  child_tasks* const children = children_of(body);
  return children && end == wait_end::reached ? children->reclaim(request) : end;
}

} // namespace quiesce::detail

namespace quiesce {

interruption::interruption(std::function<void()> check) noexcept
    : check_(std::move(check)),
      outer_(std::exchange(detail::this_thread.interrupt_check, check_ ? &check_ : nullptr)) {}

interruption::~interruption() { detail::this_thread.interrupt_check = outer_; }

} // namespace quiesce
