// The executor's thread: its loop, its sleeps, completions and the loss of the device.
// launch.cpp has staging and launching, and lending.cpp the views on the device.
#include "engine/device/device_executor.hpp"

#include "engine/device/device_set.hpp"
#include "engine/graph/context.hpp"
#include "engine/graph/dispatch.hpp"

#include <quiesce/error.hpp>

#include <fmt/core.h>
#include <sys/prctl.h>

namespace quiesce::detail {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

/// The executor spins for this long after anything has happened, and while a waiter spins. Then it
/// sleeps between polls, for a share of the time that it has been quiet, which bounds both the
/// delay that it adds and the CPU that it takes.
constexpr auto spin_time = 100us;
constexpr clock::duration short_nap = 60us;
constexpr clock::duration longest_nap = 1ms;
constexpr std::uint32_t launches_between_polls = 64;

} // namespace

device_executor::device_executor(device_set& devices, chosen_device chosen)
    : devices_(devices), identity_(std::move(chosen.identity)), memory_node_(identity_.index),
      backend_(std::move(chosen.implementation)), memory_(devices.memory.on(memory_node_)),
      capacity_(identity_.memory), streams_(*backend_), copies_(*backend_, devices.owner.host) {}

void device_executor::enqueue(job& next) {
  if (spare_entry_) {
    spare_entry_.value() = &next;
    queued_.insert(std::move(spare_entry_));
  } else {
    queued_.insert(&next);
  }
  queued_seconds_ += next.seconds;
  notify();
}

void device_executor::withdraw(job& queued) noexcept {
  spare_entry_ = queued_.extract(&queued);
  if (starved_ == &queued) starved_ = nullptr;
  queued_seconds_ = queued_.empty() ? 0 : queued_seconds_ - queued.seconds;
}

bool device_executor::start_thread() noexcept {
  return devices_.threads.start("quiesce-device", [this] { run(); });
}

void device_executor::notify() noexcept {
  if (!backend_) return;
  active_ = true;
  if (!has_work()) has_work_.store(true, std::memory_order_relaxed);
  notified_.store(true, std::memory_order_relaxed); // The mutex orders what it announces.
  // If there is no thread to be had, every blocked wait tries again from time to time.
  if (!driven_ && claimants_ == 0 && !started_) started_ = start_thread();
  changed_.notify_all();
}

void device_executor::open(lock_type& lock) {
  // The thread may be refused, or need the loader's lock that the caller holds.
  constexpr auto patience = 10s;
  if (opened_ || stopping_) return;
  notify();
  changed_.wait_for(lock, patience, [this] { return opened_ || stopping_; });
}

void device_executor::stop(bool keep_data) noexcept {
  keep_data_ = keep_data;
  stopping_ = true;
  if (opened_) notify();
}

void device_executor::hand_off() noexcept {
  const std::lock_guard lock(devices_.mutex);
  driven_ = false;
  notify();
}

void device_executor::resume() noexcept {
  lock_type lock(devices_.mutex);
  ++claimants_;
  notify();
  changed_.wait(lock, [this] { return !driven_; });
  --claimants_;
  driven_ = true;
}

void device_executor::run() noexcept {
  const thread_registration registered(devices_.owner, *this);
  prctl(PR_SET_TIMERSLACK, 5000);
  lock_type lock(devices_.mutex);
  started_ = false;
  if (driven_ || claimants_ > 0) return;
  driven_ = true;

  try {
    if (!memory_.lost) {
      lock.unlock();
      const std::size_t available = backend_->enter();
      if (tracer* const trace = devices_.owner.trace.get(); trace && !trace_) {
        trace_ = std::make_unique<device_trace>(*trace, *backend_, identity_.name);
      }
      lock.lock();
      capacity_ = std::min(capacity_, available);
      memory_.pool.set_limit(capacity_);
    }
  } catch (...) {
    lose(lock, std::current_exception());
  }
  opened_ = true;
  changed_.notify_all();

  clock::time_point quiet_since{};
  while (claimants_ == 0) {
    notified_.store(false, std::memory_order_relaxed);
    bool moved = true;
    try {
      moved = step(lock);
    } catch (...) {
      lose(lock, std::current_exception());
    }
    if (moved || notified_.load(std::memory_order_relaxed)) {
      quiet_since = {};
      continue;
    }
    if (stopping_ && !in_flight()) {
      abandon_views();
      if (devices_.memory.vacate(memory_node_, keep_data_)) {
        active_ = false;
        has_work_ = false;
        if (!keeps_memory_) free_arenas(lock);
        break;
      }
    }
    if (quiet_since == clock::time_point{}) quiet_since = clock::now();
    rest(lock, clock::now() - quiet_since);
  }
  driven_ = false;
  changed_.notify_all();
  devices_.leave(lock);
}

bool device_executor::in_flight() const noexcept {
  return !staged_.empty() || !streams_.empty() || !copies_.empty() || !memory_.orders.empty() ||
         !returned_.empty();
}

bool device_executor::step(lock_type& lock) {
  bool moved = memory_requests_.empty() ? stage() : give_memory_back(lock);
  moved = finish_views(lock) || moved;
  moved = launch_one(lock) || moved;
  start_copies(lock);
  if (!moved || launches_since_poll_ >= launches_between_polls) moved = poll(lock) || moved;
  moved = trim(lock) || moved;
  if (trace_) trace_->note_memory(memory_.pool.used());
  retire_finished(lock);
  return moved;
}

void device_executor::rest(lock_type& lock, clock::duration quiet_for) {
  const auto notified = [this] { return notified_.load(std::memory_order_relaxed); };
  const bool working = in_flight() || !queued_.empty();
  if (has_work() != working) has_work_.store(working, std::memory_order_relaxed);
  if (quiet_for < spin_time || (working && devices_.spinning_waiters > 0)) {
    // With nothing to poll it stays off the mutex: a submitter that finds it taken has to sleep.
    const clock::time_point until =
        working || stopping_ ? clock::time_point{} : clock::now() + spin_time - quiet_for;
    lock.unlock();
    do {
      for (int i = 0; i < 32 && !notified(); ++i) cpu_pause();
    } while (!notified() && until != clock::time_point{} && clock::now() < until);
    // The thread that notified us is about to let go.
    for (int i = 0; i < 256 && !lock.try_lock(); ++i) cpu_pause();
    if (!lock.owns_lock()) lock.lock();
  } else if (working || stopping_) {
    // A trace shows a copy as ending when the executor sees that it has.
    const clock::duration longest =
        trace_ && !copies_.empty() ? clock::duration(10us) : longest_nap;
    changed_.wait_for(lock, std::min({quiet_for / 8, std::max(quiet_for / 64, short_nap), longest}),
                      notified);
  } else {
    active_ = false;
    changed_.wait(lock, notified);
  }
}

/// Giving memory back makes the driver wait for the device, so it is done without the mutex, and
/// for device memory only while no kernel runs. True if anything went.
bool device_executor::trim(lock_type& lock) {
  const bool host_too = devices_.owner.host.over_limit();
  const bool device_too = memory_.pool.wants_trim() && streams_.empty();
  if (device_too) free_arenas(lock);
  if (host_too) {
    lock.unlock();
    devices_.owner.host.trim();
    lock.lock();
  }
  return device_too || host_too;
}

void device_executor::free_arenas(lock_type& lock) {
  const std::vector<void*> arenas = memory_.pool.take_empty_arenas();
  lock.unlock();
  for (void* const arena : arenas) backend_->free(arena);
  devices_.free_blocks(memory_node_, memory_.freed_allocations.take_all());
  lock.lock();
}

void device_executor::take_orders() {
  for (const copy_order& order : memory_.orders) copies_.add(order);
  memory_.orders.clear();
}

void device_executor::start_copies(lock_type& lock) {
  if (memory_.orders.empty()) return;
  take_orders();
  lock.unlock();
  copies_.start();
  lock.lock();
}

/// Runs no user code, so a body may call it. True if anything has finished.
bool device_executor::poll(lock_type& lock) {
  launches_since_poll_ = 0;
  if (streams_.empty() && copies_.empty()) return false;
  std::vector<finished_copy> copies;
  const std::size_t known = finished_.size();
  std::exception_ptr fault;
  lock.unlock();
  try {
    streams_.poll(finished_);
    copies_.poll(copies);
    if (trace_) record(std::span(finished_).subspan(known), copies);
  } catch (...) {
    fault = std::current_exception();
  }
  lock.lock();
  for (std::size_t i = known; i < finished_.size(); ++i) account(*finished_[i]);
  for (const auto& [order, seconds, end] : copies) {
    (order.what.to_device ? upload : download).learn(order.what.bytes(), seconds);
    devices_.memory.finish_copy(order, true);
  }
  if (!copies.empty()) devices_.notify_others(*this);
  if (fault) std::rethrow_exception(fault);
  return finished_.size() > known || !copies.empty();
}

void device_executor::record(std::span<job* const> jobs, std::span<const finished_copy> copies) {
  for (const job* const done : jobs) {
    if (done->task.traced) trace_->note_run(*done);
  }
  for (const auto& [order, seconds, end] : copies) {
    const double until = std::chrono::duration<double, std::micro>(end.time_since_epoch()).count();
    trace_->note_copy(order.data->subject, order.what.to_device, until - (1e6 * seconds), until);
  }
}

void device_executor::uncommit(job& done) noexcept {
  committed_.back()->committed_at = done.committed_at;
  committed_[done.committed_at] = committed_.back();
  committed_.pop_back();
  committed_seconds_ = committed_.empty() ? 0 : committed_seconds_ - done.seconds;
}

/// The device has finished with a launched job.
void device_executor::account(job& done) noexcept {
  devices_.memory.release(done.task, memory_node_, true);
  for (const auto& [address, bytes] : done.scratch) memory_.pool.free(address, bytes);
  if (done.measured >= 0)
    done.costs.learn(identity_.kind, done.size, done.measured, done.slow_launch);
  uncommit(done);
  done.task.work = nullptr;
  if (done.task.kind == node_kind::task) ++memory_.usage.tasks;
  memory_.usage.flops += done.task.flops;
}

void device_executor::retire_finished(lock_type& lock) {
  if (finished_.empty() && !devices_.has_news()) return;
  devices_.leave(lock);
  // One at a time, because a check may block, and another thread then goes on with the list.
  while (!finished_.empty()) {
    node& task = finished_.back()->task;
    {
      const std::unique_ptr<job> done(finished_.back());
      finished_.pop_back();
      const frame_scope running(task);
      try {
        for (const auto& check : done->checks) {
          if (!task.cause) check();
        }
      } catch (...) {
        blame(task, std::current_exception());
      }
    }
    ready_list ready;
    task.path = route::launched;
    count_down(task, ready);
    dispatch(ready);
  }
  lock.lock();
}

void device_executor::lose(lock_type& lock, const std::exception_ptr& cause) noexcept {
  if (lock.owns_lock()) lock.unlock();
  const std::string text = fmt::format("{} was lost: {}", identity_.name, message_of(cause));
  backend_->drain();
  lock.lock();
  if (memory_.lost) return;

  const auto error = std::make_exception_ptr(device_error(text));
  for (const copy_order& order : copies_.abandon()) devices_.memory.finish_copy(order, false);
  for (const copy_order& order : std::exchange(memory_.orders, {})) {
    devices_.memory.finish_copy(order, false);
  }
  devices_.memory.lose(memory_node_, make_failure(error, identity_.name));

  const std::size_t known = finished_.size();
  streams_.abandon(finished_);
  for (std::size_t i = known; i < finished_.size(); ++i) {
    account(*finished_[i]);
    blame(finished_[i]->task, error);
  }
  while (!staged_.empty()) unstage(*staged_.back());
  while (job* const queued = last_queued()) {
    withdraw(*queued);
    devices_.place(queued->task);
  }
  devices_.notify_others(*this);
  devices_.leave(lock);
  devices_.owner.report(fmt::format("quiesce: {}. Tasks that can run elsewhere will.\n", text));
  lock.lock();
}

} // namespace quiesce::detail
