#include "engine/graph/dispatch.hpp"

#include "base/threads/blas_threads.hpp"
#include "engine/cluster/message_node.hpp"
#include "engine/debug/access_check.hpp"
#include "engine/debug/deterministic_scheduler.hpp"
#include "engine/device/device_set.hpp"
#include "engine/graph/datum_storage.hpp"
#include "engine/submit/reduction.hpp"
#include "engine/submit/sync_node.hpp"
#include "engine/trace/tracer.hpp"

#include <quiesce/error.hpp>

#include <fmt/core.h>

#include <chrono>

namespace quiesce::detail {
namespace {

/// Settles the cause of a task that does not end as done, and tells those who have to know.
[[gnu::noinline]] status record_failure(node& task) noexcept {
  core& owner = *task.owner;
  if (failure* const inherited = inherited_failure(task)) {
    // Whatever it raised itself came of running on bad input.
    task.cause = handle<failure>::share(inherited);
  } else if (task.at_fault()) {
    failure& own = *task.cause;
    owner.errors.add(task);
    if (owner.config.on_error && !owner.lost_its_plugin) {
      own.seen = true;
      try {
        owner.config.on_error(own.exception);
      } catch (...) {
        owner.report(fmt::format("quiesce: on_error threw when told of {}: {}\n", own.origin,
                                 message_of(std::current_exception())));
      }
    }
    return status::failed;
  } else if (!task.cause) {
    task.cause = ledger_of(*task.group_fence).cancellation();
  }
  // A group that was cancelled need not be told so.
  if (!group_cancelled(task) && !task.chore) owner.errors.add_cancellation(task);
  return status::cancelled;
}

/// What a CPU body gets, with the private copies that it has on lease.
class host_arguments {
public:
  explicit host_arguments(const node& task) : task_(task), buffers_(task.use_count) {}
  host_arguments(const host_arguments&) = delete;
  ~host_arguments() {
    for (const auto& [round, copy] : leases_) round->give_back(*copy);
  }

  std::span<buffer> gather() {
    for (const edge& use : task_.uses()) {
      buffer& storage = buffers_.data()[use.index];
      storage = use.how <= mode::commute ? host_buffer(*use.target) : special(use);
      storage.how = use.how;
    }
    return join_arguments(task_, buffers_.data());
  }

private:
  [[gnu::noinline]] buffer special(const edge& use) {
    if (use.how == mode::resize) return begin_resize(*use.target);
    reduction_round& round = *use.target->reduction;
    leases_.reserve(leases_.size() + 1);
    return host_buffer(*leases_.emplace_back(&round, &round.lease()).second);
  }

  const node& task_;
  buffer_array buffers_;
  std::vector<std::pair<reduction_round*, datum*>> leases_;
};

void run_body(node& task) noexcept {
  const double start = task.traced ? trace_now() : 0;
  try {
    host_arguments storage(task);
    const std::span<buffer> arguments = task.chore ? std::span<buffer>{} : storage.gather();
    std::optional<host_access_check> check;
    if (task.owner->config.check && !task.chore) check.emplace(task, arguments);
    const serial_blas_scope serial;
    const profiler_range range(task, task.owner->profiled);
    task.table->run[static_cast<std::size_t>(device_kind::cpu)](task.payload(), nullptr, arguments);
    if (check) check->verify();
  } catch (...) {
    blame(task, std::current_exception());
  }
  if (task.traced) task.owner->trace->note_run(task, start);
}

void end_task(node& task, status outcome, ready_list& ready) noexcept {
  node* const group_fence = task.group_fence;
  if (task.traced) task.owner->trace->note_end(task, outcome);
  end(task, outcome, task.owner->has_devices(), ready);
  release(&task);
  if (group_fence) count_down(*group_fence, ready);
}

void end_fence(node& fence, ready_list& ready) noexcept {
  ledger* const counted = &ledger_of(fence);
  end(fence, status::done, false, ready);
  release(&fence);
  release(counted);
}

/// Whether the data of a task or a relay is in host memory, or not needed. If not, it is started
/// later.
bool is_fed(node& subject) noexcept {
  core& owner = *subject.owner;
  return !owner.has_devices() || !needs_feeding(subject) || will_not_run(subject) ||
         owner.devices->feed_host(subject);
}

[[gnu::noinline]] void advance_access(node& subject, ready_list& ready) noexcept {
  const bool is_view = subject.kind == node_kind::view;
  switch (subject.path) {
  case route::offered:
  case route::deferred: return subject.owner->devices->offer(subject);
  case route::lent: return grant_view(subject, ready);
  case route::launched:
    return subject.kind == node_kind::message ? end_message_node(subject, ready)
                                              : finish_relay(subject, ready);
  case route::held:
  case route::host: break;
  }
  if (!is_view) {
    if (is_fed(subject)) start_on_host(subject, ready);
  } else if (begin_view(subject, ready) && (subject.cause || !needs_feeding(subject) ||
                                            subject.owner->devices->feed_host(subject))) {
    grant_view(subject, ready);
  }
}

/// Returns true if the node is a host task that is ready for a worker.
bool advance(node& subject, ready_list& ready) noexcept {
  core& owner = *subject.owner;
  if (subject.kind != node_kind::task) {
    advance_access(subject, ready);
    return false;
  }
  if (subject.commutes && subject.path != route::held && !owner.turns.take(subject)) return false;
  switch (subject.path) {
  case route::host: return is_fed(subject);
  case route::offered:
  case route::deferred: owner.devices->offer(subject); return false;
  case route::held: owner.sequencer->hold(subject); return false;
  case route::lent:
  case route::launched: break;
  }
  // Retiring is left to a worker if it involves user code, which may block.
  const auto destroy = subject.table->destroy;
  if ((destroy && !subject.brief) || subject.cause || inherited_failure(subject)) return true;
  if (destroy) destroy(subject.payload());
  node& fence = *subject.fence;
  end_task(subject, status::done, ready);
  owner.workers.count_retired();
  count_down(fence, ready);
  return false;
}

/// `alive` is a core that the caller keeps alive. `Keep` may take a task instead of the scheduler.
template <class Keep> void dispatch_all(ready_list& ready, const core* alive, Keep keep) noexcept {
  while (node* const subject = ready.pop()) {
    if (subject->kind == node_kind::fence) {
      end_fence(*subject, ready);
      continue;
    }
    // Once the node is queued, it may end and its runtime go while we are still waking a worker.
    core& owner = *subject->owner;
    const auto guard = handle<core>::share(&owner == alive ? nullptr : &owner);
    if (!advance(*subject, ready)) continue;
    if (node* const queued = &owner == alive ? keep(subject) : subject) owner.workers.push(*queued);
  }
}

} // namespace

void dispatch(ready_list& ready) noexcept {
  dispatch_all(ready, this_thread.employer, [](node* task) { return task; });
}

void dispatch_submitted(ready_list& ready, core& owner) noexcept {
  dispatch_all(ready, &owner, [](node* task) { return task; });
}

node* dispatch_keeping_one(ready_list& ready, core& owner) noexcept {
  node* kept = nullptr;
  dispatch_all(ready, &owner, [&kept](node* task) {
    return !kept || outranks(*task, *kept) ? std::exchange(kept, task) : task;
  });
  return kept;
}

node* dispatch_all_but(node& brief, ready_list& ready) noexcept {
  // Inside a task, one that submits the next would otherwise recurse without end.
  const bool has_room = !this_thread.current_task() || stack_is_ample();
  node* kept = nullptr;
  dispatch_all(ready, brief.owner, [&](node* task) {
    return task == &brief && has_room ? std::exchange(kept, task) : task;
  });
  return kept;
}

void run_at_once(node& brief) noexcept {
  core& owner = *brief.owner;
  node& fence = *brief.fence;
  const std::uint64_t submissions = this_thread.submissions;
  ready_list ready;
  run_on_host(brief, ready, false);
  this_thread.submissions = submissions;
  owner.workers.count_retired();
  count_down(fence, ready);
  dispatch_submitted(ready, owner);
}

void start_on_host(node& subject, ready_list& ready) noexcept {
  if (subject.kind == node_kind::view) {
    grant_view(subject, ready);
  } else if (subject.kind == node_kind::relay) {
    finish_relay(subject, ready);
  } else if (subject.kind == node_kind::message) {
    offer_send(subject);
  } else {
    subject.owner->workers.push(subject);
  }
}

double run_on_host(node& task, ready_list& ready, bool timed) noexcept {
  using clock = std::chrono::steady_clock;
  __builtin_prefetch(task.payload());
  status outcome = status::done;
  std::chrono::duration<double> taken{};
  {
    const frame_scope running(task);
    bool failed = false;
    if (task.path == route::launched) {
      failed = task.cause || inherited_failure(task);
    } else {
      const bool runs = !will_not_run(task);
      timed = timed || task.work;
      const clock::time_point start = timed ? clock::now() : clock::time_point{};
      if (runs) run_body(task);
      if (timed) taken = clock::now() - start;
      failed = !runs || task.cause;
      if (task.work) task.owner->devices->finish_on_cpu(task, failed ? -1 : taken.count());
      if (runs && !task.chore) task.owner->workers.count_run(task.flops);
    }
    if (failed) outcome = record_failure(task);
    if (task.table->destroy) task.table->destroy(task.payload());
  }
  end_task(task, outcome, ready);
  return taken.count();
}

} // namespace quiesce::detail
