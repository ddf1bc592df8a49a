// The device set's entry points. placement.cpp has its choice of a device.
#include "engine/device/device_set.hpp"

#include "base/text/bytes.hpp"
#include "engine/graph/context.hpp"
#include "engine/graph/dispatch.hpp"
#include "engine/graph/view_state.hpp"

#include <fmt/format.h>

#include <bit>

namespace quiesce::detail {

device_set::device_set(context& runtime, const scheduler& workers, host_pager* pager,
                       bool cpu_listed)
    : owner(runtime), workers_(workers), cpu_competes_(cpu_listed && !runtime.config.schedule) {
  if (pager) memory.page_through(*pager, std::bind_front(&device_set::resume_copy, this));
#ifdef PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP
  // It then spins before it sleeps. Waking a thread takes longer than the mutex is ever held.
  *mutex.native_handle() = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
#endif
}

void device_set::add(std::vector<chosen_device> chosen) {
  const std::lock_guard lock(mutex);
  for (chosen_device& each : chosen) {
    memory.add_device(*each.implementation, each.identity.memory);
    executors_.push_back(std::make_unique<device_executor>(*this, std::move(each)));
  }
  has_executors_ = true;
}

void device_set::announce_orders() noexcept {
  for (std::uint64_t memory_nodes = memory.take_ordered(); memory_nodes != 0;
       memory_nodes &= memory_nodes - 1) {
    executor_at(std::countr_zero(memory_nodes)).notify();
  }
}

void device_set::notify_others(const device_executor& except) noexcept {
  for (const auto& each : executors_) {
    if (each.get() != &except && !each->idle()) each->notify();
  }
}

bool device_set::has_news() noexcept {
  announce_orders();
  return !ready_.empty() || memory.has_deferred();
}

void device_set::leave(std::unique_lock<std::mutex>& lock) noexcept {
  announce_orders();
  ready_list ready = std::exchange(ready_, {});
  deferred_actions rest = memory.take_deferred();
  lock.unlock();
  while (node* const fetched = rest.fetched.pop()) start_on_host(*fetched, ready);
  dispatch(ready);
  // Last, because a datum may hold the last reference to the runtime's context, and so to us.
  for (datum* const unwanted : rest.unwanted) free_datum(*unwanted);
}

void device_set::resume_copy(replica_set& data, coherence::move step,
                             const std::exception_ptr& error) noexcept {
  std::unique_lock lock(mutex);
  memory.resume_copy(data, step, error);
  for (const auto& each : executors_) {
    if (!each->idle()) each->notify();
  }
  leave(lock);
}

void device_set::offer(node& task) noexcept {
  std::unique_lock lock(mutex);
  const bool is_brief = this_thread.brief_launch == &task && !this_thread.role;
  place(task);
  if (is_brief) {
    for (const auto& each : executors_) each->launch_at_once(lock, task);
  }
  leave(lock);
}

bool device_set::fetch_to_host(node& subject, bool waits) noexcept {
  std::unique_lock lock(mutex);
  const bool fetched = memory.fetch_to_host(subject, waits);
  leave(lock);
  return fetched;
}

void device_set::forget(datum& subject) noexcept {
  std::unique_lock lock(mutex);
  memory.forget(subject);
  leave(lock);
}

void device_set::evict_after(const node& sync_node, int memory_node) noexcept {
  std::unique_lock lock(mutex);
  memory.evict_after(sync_node, memory_node);
  leave(lock);
}

void device_set::anchor(datum& subject, int memory_node) noexcept {
  const std::lock_guard lock(mutex);
  subject.anchored_on |= std::uint64_t{1} << memory_node;
}

device_usage device_set::usage(int memory_node) {
  const std::lock_guard lock(mutex);
  device_usage result = memory.on(memory_node).usage;
  result.peak_memory = memory.on(memory_node).pool.peak();
  result.allocated = memory.on(memory_node).allocated();
  return result;
}

bool device_set::pin(const void* first, std::size_t bytes) noexcept {
  std::unique_lock lock(mutex);
  if (executors_.front()->stopping()) return false;
  lock.unlock();
  return std::ranges::any_of(executors_, [&](const auto& each) {
    return owner.host.pin(first, bytes, each->implementation());
  });
}

bool device_set::idle() {
  const std::lock_guard lock(mutex);
  return std::ranges::all_of(executors_, [](const auto& each) { return each->idle(); });
}

int device_set::working_gpus() const noexcept {
  if (!has_executors_) return 0;
  // An OpenCL device may need the very cores that spinning would take.
  return static_cast<int>(std::ranges::count_if(executors_, [](const auto& each) {
    return each->has_work() && each->identity().kind != device_kind::opencl;
  }));
}

/// Beside the workers, the executors and one thread of the program's.
bool device_set::has_spare_core() const noexcept {
  return workers_.busy_threads() + (2 * working_gpus()) + 1 < workers_.cores();
}

void device_set::spin_for(const awake_wait& wait) noexcept {
  using clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds longest{2};
  const clock::time_point give_up = std::min(clock::now() + longest, wait.deadline);
  const auto is_worth_it = [this] {
    const int gpus = working_gpus();
    return gpus > 0 && workers_.busy_threads() + gpus + spinning_waiters <= workers_.cores();
  };
  ++spinning_waiters;
  for (bool goes_on = has_executors_; goes_on;) {
    for (const auto& each : executors_) {
      if (!each->has_work() || !each->is_open_to_guests() || reached(wait.target)) continue;
      std::unique_lock lock(mutex);
      each->assist(lock, wait);
      leave(lock);
    }
    for (int i = 0; i < 8 && !reached(wait.target); ++i) cpu_pause();
    goes_on = !reached(wait.target) && is_worth_it() && clock::now() < give_up;
  }
  --spinning_waiters;
}

void device_set::nudge() noexcept {
  const std::lock_guard lock(mutex);
  for (const auto& each : executors_) {
    if (!each->idle()) each->notify();
  }
}

void device_set::list_activities(std::vector<activity>& tasks) {
  const std::lock_guard lock(mutex);
  for (const auto& each : executors_) {
    for (job* const work : each->committed_jobs()) {
      tasks.push_back({handle<node>::share(&work->task), work->staged_at, each->identity().name});
    }
  }
}

std::string device_set::explain() {
  std::string text;
  const std::lock_guard lock(mutex);
  for (const auto& each : executors_) {
    if (const job* const starved = each->starved()) {
      text += fmt::format(
          "  {} needs {} on {}, where views and bodies that are blocked hold {} of {}.\n",
          describe(starved->task), describe_bytes(footprint(starved->task, each->identity().index)),
          each->identity().name, describe_bytes(memory.on(each->identity().index).pool.used()),
          describe_bytes(each->capacity()));
    }
  }
  return text;
}

void device_set::request_trim() noexcept {
  const std::lock_guard lock(mutex);
  if (!executors_.front()->stopping()) executors_.front()->notify();
}

void device_set::stop(bool keep_data) noexcept {
  {
    const std::lock_guard lock(mutex);
    for (const auto& each : executors_) each->stop(keep_data);
  }
  threads.join_all();
  close_allocations();
  owner.host.close();
  std::vector<std::unique_ptr<backend>> backends;
  backends.reserve(executors_.size());
  const std::lock_guard lock(mutex);
  for (const auto& each : executors_) backends.push_back(each->close());
}

} // namespace quiesce::detail
