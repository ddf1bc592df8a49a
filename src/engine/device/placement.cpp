// Chooses where a task with a device body runs: wherever it is expected to finish first.
//
// A device works through its queue by rank, so a new task is not behind all of it. The task is
// therefore compared with the CPU twice: when it is placed, as if it went first; and whenever it is
// the last of a queue, which the CPU then takes if it would finish well before the device got
// there.
#include "base/text/bytes.hpp"
#include "engine/device/device_set.hpp"
#include "engine/graph/context.hpp"
#include "engine/graph/dispatch.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace quiesce::detail {
namespace {

/// Assumed of a device until the task has been timed there.
constexpr double unknown_seconds = 1e-4;
/// Estimates are rough, and a core that finishes late holds up a whole device.
constexpr double shedding_margin = 2;

/// Whether every predecessor that is still running does so on `memory_node`, where streams can
/// order it.
bool can_follow_on(const node& task, int memory_node) noexcept {
  for (const edge& use : task.uses()) {
    replica_set* const data = use.target->copies;
    for (int other = 1; data && other < static_cast<int>(data->copies.size()); ++other) {
      const device_copy& copy = data->on(other);
      if (other != memory_node && (writes(use.how) ? copy.users : copy.writers) > 0) return false;
    }
  }
  return std::ranges::all_of(task.afters(), [memory_node](const edge& after) {
    const job* const source = running_source(after);
    return !source || source->memory_node == memory_node;
  });
}

/// How many of the tasks submitted so far, up to a few, would profit from moving this data.
double sharers(const edge& use) noexcept {
  const std::lock_guard lock(use.target->queue.lock);
  int count = 1;
  for (const edge* next = use.later(); next && next->owner().offered && count < 8;
       next = next->later()) {
    ++count;
  }
  return count;
}

} // namespace

job& device_set::job_for(node& task) {
  if (!task.work) {
    const double size =
        task.flops > 0 ? task.flops : std::max(1.0, static_cast<double>(footprint(task)));
    task.work = new job(task, costs_.costs_of(task, size), size);
    if (task.table && task.table->stream_of)
      task.work->foreign = task.table->stream_of(task.payload());
  }
  return *task.work;
}

double device_set::copy_seconds(const node& task, int memory_node) noexcept {
  double total = 0;
  for (const edge& use : task.uses()) {
    if (use.unqueued || !reads(use.how) || use.how == mode::reduce) continue;
    replica_set* const data = use.target->copies;
    if (data && (data->state.valid(memory_node) || data->state.arriving(memory_node))) continue;
    const std::size_t bytes = use.target->bytes();
    const std::uint64_t peers = memory_node == host_memory_node ? 0 : memory.on(memory_node).peers;
    if (const auto step =
            data && peers != 0 ? data->state.next_move(memory_node, peers) : std::nullopt;
        step && step->from != host_memory_node && step->to == memory_node) {
      total += executor_at(memory_node).from_peers.seconds(bytes) / sharers(use);
      continue;
    }
    double seconds =
        memory_node == host_memory_node ? 0 : executor_at(memory_node).upload.seconds(bytes);
    if (const auto step = data ? data->state.next_move(host_memory_node) : std::nullopt) {
      seconds += executor_at(step->from).download.seconds(bytes);
    }
    // Only a move to a device is an investment: it would have to be undone to use the device again.
    total += memory_node == host_memory_node ? seconds : seconds / sharers(use);
  }
  return total;
}

device_set::forecast device_set::best_device(const job& work) noexcept {
  const node& task = work.task;
  forecast best;
  double earliest = std::numeric_limits<double>::infinity();
  for (const auto& each : executors_) {
    const device& identity = each->identity();
    const int memory_node = identity.index;
    if (!may_run_on(task, identity.kind, memory_node) || memory.on(memory_node).lost ||
        each->stopping() || footprint(task, memory_node) > each->capacity() ||
        (work.refused >> memory_node & 1U) != 0) {
      continue;
    }
    const double seconds =
        work.costs.seconds(identity.kind, work.size, task.flops > 0).value_or(unknown_seconds) +
        copy_seconds(task, memory_node);
    double finish = each->backlog() + seconds;
    // Elsewhere than its predecessors, it cannot start before they have finished.
    if (executors_.size() > 1 && !can_follow_on(task, memory_node)) {
      for (const auto& other : executors_) finish = std::max(finish, other->committed() + seconds);
      finish += unknown_seconds;
    }
    if (finish < earliest) {
      earliest = finish;
      best = {each.get(), seconds};
    }
  }
  return best;
}

/// Nothing if the CPU is not in the running.
std::optional<double> device_set::cpu_seconds(const job& work) noexcept {
  const node& task = work.task;
  if (!cpu_competes_ || !may_run_on(task, device_kind::cpu, host_memory_node)) return std::nullopt;
  const auto seconds = work.costs.seconds(device_kind::cpu, work.size, task.flops > 0);
  return seconds ? std::optional(*seconds + copy_seconds(task, host_memory_node)) : std::nullopt;
}

/// Until a core would be free.
double device_set::cpu_delay() const noexcept {
  const int cores = workers_.cores();
  if (cpu_jobs_ >= cores) return cpu_backlog_ / cores;
  // Cores that are busy with tasks that we did not place may stay so for any time.
  return cpu_jobs_ > 0 || workers_.has_free_core() ? 0 : 1e-3;
}

void device_set::place(node& task) noexcept {
  if (task.path == route::deferred) {
    task.path = route::offered;
    task.pending.store(1, std::memory_order_relaxed); // Nobody else has a count any more.
  }
  const bool settled = task.pending.load(std::memory_order_acquire) == 1;
  if (will_not_run(task) || directory::needs_lost_data(task)) {
    // Until its predecessors have ended, one of them may yet heal what it needs.
    return hand_back(task, settled ? route::host : route::deferred);
  }

  job& work = job_for(task);
  const forecast best = best_device(work);
  const bool has_cpu_body = may_run_on(task, device_kind::cpu, host_memory_node);
  if (!best.device) {
    if (!has_cpu_body) return fail(task, why_nowhere(work));
    return send_to_cpu(work, cpu_seconds(work).value_or(0));
  }
  if (const auto on_cpu = cpu_seconds(work)) {
    // If it is not settled, both would have to wait for the device.
    const double on_device = best.seconds + (settled ? best.device->committed() : 0);
    if (cpu_delay() + *on_cpu < on_device) {
      work.trial = work.costs.take_device_trial();
      if (!work.trial) return send_to_cpu(work, *on_cpu);
    }
  } else if (cpu_competes_ && has_cpu_body && work.costs.take_cpu_trial(best.seconds)) {
    return send_to_cpu(work, 0);
  }

  const int memory_node = best.device->identity().index;
  if (!settled && !can_follow_on(task, memory_node)) return hand_back(task, route::deferred);
  work.memory_node = memory_node;
  work.seconds = best.seconds;
  work.is_measured = work.costs.is_measured(best.device->identity().kind);
  best.device->enqueue(work);
  shed(*best.device);
}

bool device_set::can_run_elsewhere(job& work) noexcept {
  return may_run_on(work.task, device_kind::cpu, host_memory_node) || best_device(work).device;
}

void device_set::shed(device_executor& device) noexcept {
  while (job* const last = device.last_queued()) {
    const auto on_cpu = cpu_seconds(*last);
    // Its own time on the device was weighed when it was placed; only the wait is news.
    const double wait = device.backlog() - last->seconds;
    if (!on_cpu || last->trial || shedding_margin * (cpu_delay() + *on_cpu) >= wait) return;
    device.withdraw(*last);
    send_to_cpu(*last, *on_cpu);
  }
}

void device_set::send_to_cpu(job& work, double seconds) noexcept {
  work.memory_node = host_memory_node;
  work.seconds = seconds;
  ++cpu_jobs_;
  cpu_backlog_ += seconds;
  work.task.path = route::host;
  count_down(work.task, ready_);
}

void device_set::finish_on_cpu(node& task, double seconds) noexcept {
  std::unique_lock lock(mutex);
  const std::unique_ptr<job> work(std::exchange(task.work, nullptr));
  if (seconds >= 0) work->costs.learn(device_kind::cpu, work->size, seconds);
  cpu_backlog_ = --cpu_jobs_ == 0 ? 0 : cpu_backlog_ - work->seconds;
  for (const auto& each : executors_) shed(*each);
  leave(lock);
}

/// Gives up the devices' count on a task that is not placed, for now or for good.
void device_set::hand_back(node& task, route path) noexcept {
  delete std::exchange(task.work, nullptr);
  task.path = path;
  count_down(task, ready_);
}

void device_set::fail(node& task, const std::exception_ptr& error) noexcept {
  blame(task, error);
  hand_back(task, route::host);
}

std::exception_ptr device_set::why_nowhere(const job& work) {
  const node& task = work.task;
  const device_executor* largest = nullptr;
  std::exception_ptr lost;
  for (const auto& each : executors_) {
    const device& identity = each->identity();
    if (!may_run_on(task, identity.kind, identity.index)) continue;
    if (const auto& cause = memory.on(identity.index).lost) {
      lost = cause->exception;
    } else if (each->stopping()) {
      lost = std::make_exception_ptr(
          device_error(fmt::format("{} needs {}, which was closed because the process is exiting",
                                   describe(task), identity.name)));
    } else if (!largest || each->capacity() > largest->capacity()) {
      largest = each.get();
    }
  }
  if (!largest) return lost;
  const std::size_t bytes = footprint(task, largest->identity().index);
  if (const device_memory& there = memory.on(largest->identity().index);
      there.allocated() > 0 && bytes <= largest->capacity()) {
    return std::make_exception_ptr(out_of_memory(
        fmt::format("{} needs {} on {}, where the program's allocations hold {} of {}; free some, "
                    "give it smaller data or let it run on the CPU",
                    describe(task), describe_bytes(bytes), largest->identity().name,
                    describe_bytes(there.allocated()), describe_bytes(there.pool.budget()))));
  }
  return std::make_exception_ptr(out_of_memory(fmt::format(
      "{} needs {} on {}, {} {}; give it smaller data or let it run on the CPU", describe(task),
      describe_bytes(bytes), largest->identity().name,
      bytes > largest->capacity() ? "where the limit is" : "whose driver refused that out of",
      describe_bytes(largest->capacity()))));
}

} // namespace quiesce::detail
