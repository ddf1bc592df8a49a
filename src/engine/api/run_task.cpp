#include "engine/api/run_task.hpp"

#include "base/threads/blas_threads.hpp"
#include "engine/debug/access_check.hpp"
#include "engine/graph/arguments.hpp"
#include "engine/graph/captures.hpp"
#include "engine/graph/datum_storage.hpp"
#include "engine/graph/reduction_epoch.hpp"
#include "engine/submit/nested_tasks.hpp"
#include "engine/trace/profiler_range.hpp"
#include "engine/wait/child_tasks.hpp"

#include <fmt/format.h>

#include <chrono>

namespace quiesce::detail {
namespace {

/// Settles the cause of a task that does not end as done, and tells those who have to know.
[[gnu::noinline]] status record_failure(node& task) noexcept {
  context& owner = *task.owner;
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
    task.cause = scope_of(*task.group_fence).cancellation();
  }
  // A group that was cancelled need not be told so.
  if (!group_cancelled(task) && !task.internal) owner.errors.add_cancellation(task);
  return status::cancelled;
}

/// What a CPU body gets, with the private copies that it has on lease.
class host_arguments {
public:
  explicit host_arguments(const node& task) : task_(task), buffers_(buffers_for(task)) {}
  host_arguments(const host_arguments&) = delete;
  ~host_arguments() {
    for (const edge& use : resizes_ ? task_.uses() : std::span<edge>{}) {
      if (use.how != mode::resize) continue;
      follow_resize(*use.target);
      task_.owner->note_resize(origin_of(*use.target));
    }
    for (const auto& [epoch, copy] : leases_) epoch->give_back(*copy, worker());
  }

  std::span<buffer> gather() {
    for (const edge& use : task_.uses()) {
      buffer& storage = buffers_[use.index];
      if (use.how <= mode::commute) {
        storage = host_buffer(*use.target);
      } else {
        storage = special(use);
      }
      storage.how = use.how;
    }
    return join_arguments(task_, buffers_.data());
  }

private:
  std::optional<std::size_t> worker() const noexcept {
    return runtime_of(task_).workers.own_slot();
  }

  [[gnu::noinline]] buffer special(const edge& use) {
    if (use.how == mode::resize) {
      if (use.target->alias.origin) check_resize(task_, *use.target);
      resizes_ = true;
      return begin_resize(*use.target);
    }
    reduction_epoch& epoch = *use.target->reduction;
    leases_.reserve(task_.use_count);
    return host_buffer(*leases_.emplace_back(&epoch, &epoch.lease(worker())).second);
  }

  const node& task_;
  buffer_array buffers_;
  std::vector<std::pair<reduction_epoch*, datum*>> leases_;
  bool resizes_ = false;
};

void run_body(node& task) noexcept {
  const double start = task.traced ? trace_now() : 0;
  try {
    host_arguments storage(task);
    const std::span<buffer> arguments = task.internal ? std::span<buffer>{} : storage.gather();
    std::optional<host_access_check> check;
    if (task.owner->config.check && !task.internal) check.emplace(task, arguments);
    const serial_blas_scope serial;
    const profiler_range range(task);
    const body_scope body;
    task.table->run[static_cast<std::size_t>(device_kind::cpu)](task.payload(), nullptr, arguments);
    if (check) check->verify();
  } catch (...) {
    blame(task, std::current_exception());
  }
  if (task.traced) task.owner->trace->note_run(task, start);
}

} // namespace

double run_on_host(node& task, ready_list& ready, bool timed) noexcept {
  using clock = std::chrono::steady_clock;
  __builtin_prefetch(task.payload());
  status outcome = status::done;
  std::chrono::duration<double> taken{};
  {
    const frame_scope running(task);
    if (task.capture_count != 0) open_captures(task);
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
      if (task.work) runtime_of(task).devices->finish_on_cpu(task, failed ? -1 : taken.count());
      if (runs && !task.internal) runtime_of(task).workers.count_run(task.flops);
    }
    if (failed) outcome = record_failure(task);
    if (task.table->destroy) task.table->destroy(task.payload());
    if (task.capture_count != 0) close_captures(task, this_thread.submissions != 0);
  }
  end_task(task, outcome, ready);
  return taken.count();
}

} // namespace quiesce::detail
