// The executor's thread: its loop, its sleeps, completions and the loss of the device.
// launch.cpp has staging and launching, lending.cpp the views on the device, and guests.cpp what
// the program's threads do in its place.
#include "engine/device/device_executor.hpp"

#include "engine/device/device_set.hpp"
#include "engine/graph/context.hpp"
#include "engine/graph/dispatch.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>
#include <sys/prctl.h>

namespace quiesce::detail {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

/// The executor spins for this long after anything has happened, and while a waiter spins. Then it
/// sleeps between polls, for a share of the time that it has been quiet, which bounds both the
/// delay that it adds and the CPU that it takes.
constexpr auto spin_time = 100us;
/// How long it leaves a new job to a waiter that it expects, and how long it pauses for one.
constexpr auto head_start = 3us;
constexpr auto pause_for_guest = 1us;
constexpr clock::duration short_nap = 60us;
constexpr clock::duration longest_nap = 1ms;
constexpr std::uint32_t launches_between_polls = 64;
constexpr std::size_t most_unretired = 256;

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
    if (stopping_ && !in_flight() && !awaiting_) {
      abandon_views();
      if (memory_.network_pins > 0) keeps_memory_ = true;
      if (devices_.memory.vacate(memory_node_, keep_data_)) {
        active_ = false;
        has_work_ = false;
        if (!keeps_memory_) free_arenas(lock);
        break;
      }
    }
    if (quiet_since == clock::time_point{}) quiet_since = clock::now();
    const clock::time_point visited = left_alone_until_.load(std::memory_order_relaxed);
    rest(lock, clock::now() - quiet_since);
    if (left_alone_until_.load(std::memory_order_relaxed) != visited) quiet_since = {};
    if (awaiting_) watch_awaiting_guest(lock);
  }
  driven_ = false;
  changed_.notify_all();
  devices_.leave(lock);
}

bool device_executor::in_flight() const noexcept {
  return !staged_.empty() || !streams_.empty() || !copies_.empty() || !memory_.orders.empty() ||
         !returned_.empty() || memory_.sending > 0 || (memory_.network_pins > 0 && !stopping_);
}

bool device_executor::step(lock_type& lock) {
  spent_events_.clear();
  if (run_relay(lock)) {
    if (finished_.size() > most_unretired) retire_finished(lock);
    return true;
  }
  bool moved = memory_requests_.empty() ? stage() : give_memory_back(lock);
  moved = answer_receive_request(lock) || moved;
  moved = finish_views(lock) || moved;
  moved = launch_one(lock) || moved;
  start_copies(lock);
  if (!moved || launches_since_poll_ >= launches_between_polls) moved = poll(lock) || moved;
  moved = trim(lock) || moved;
  if (trace_) trace_->note_memory(memory_.pool.used());
  retire_finished(lock);
  return moved;
}

/// Relaxed throughout: these only say when to take the mutex again.
void device_executor::spin(lock_type& lock, clock::time_point until) {
  constexpr auto relaxed = std::memory_order_relaxed;
  lock.unlock();
  clock::time_point noticed{};
  for (const clock::time_point start = clock::now();;) {
    for (int i = 0; i < 16; ++i) cpu_pause();
    const clock::time_point now = clock::now();
    const clock::time_point alone_until = left_alone_until_.load(relaxed);
    if (has_guest_.load(relaxed)) {
      noticed = {};
      if (now > std::max(start, alone_until) + spin_time) break;
    } else if (!notified_.load(relaxed)) {
      noticed = {};
      if (now >= std::max(until, alone_until)) break;
    } else if (!expects_guest_.load(relaxed)) {
      break;
    } else if (noticed == clock::time_point{}) {
      noticed = now;
    } else if (now - noticed > head_start) {
      expects_guest_.store(false, relaxed);
    }
  }
  // The thread that notified us is about to let go.
  for (int i = 0; i < 256 && !lock.try_lock(); ++i) cpu_pause();
  if (!lock.owns_lock()) lock.lock();
}

void device_executor::rest(lock_type& lock, clock::duration quiet_for) {
  const auto notified = [this] { return notified_.load(std::memory_order_relaxed); };
  const bool working = in_flight() || !queued_.empty();
  if (has_work() != working) has_work_.store(working, std::memory_order_relaxed);
  if (!working) tiny_in_a_row_ = 0;
  const bool is_open = backend_->takes_guests() && !has_chores() && queued_.empty();
  is_resting_ = true;
  if (is_open) is_open_.store(true, std::memory_order_relaxed);
  const bool has_waiter = working && devices_.spinning_waiters > 0;
  if (quiet_for < spin_time || (has_waiter && !awaiting_)) {
    // With nothing to poll it stays off the mutex: a submitter that finds it taken has to sleep.
    const clock::duration time = has_waiter && is_open  ? pause_for_guest
                                 : working || stopping_ ? clock::duration{}
                                                        : spin_time - quiet_for;
    spin(lock, clock::now() + time);
  } else if (working || stopping_ || awaiting_) {
    // A trace shows a copy as ending when the executor sees that it has.
    const clock::duration longest =
        trace_ && !copies_.empty() ? clock::duration(10us) : longest_nap;
    changed_.wait_for(lock, std::min({quiet_for / 8, std::max(quiet_for / 64, short_nap), longest}),
                      notified);
  } else {
    active_ = false;
    is_asleep_ = true;
    changed_.wait(lock, notified);
    is_asleep_ = false;
  }
  if (has_guest_) spin(lock, {});
  changed_.wait(lock, [this] { return !has_guest_; });
  is_resting_ = false;
  if (is_open_to_guests()) is_open_.store(false, std::memory_order_relaxed);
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
bool device_executor::poll(lock_type& lock, bool may_mark) {
  launches_since_poll_ = 0;
  if (streams_.empty() && copies_.empty()) return false;
  std::vector<finished_copy> copies;
  const std::size_t known = finished_.size();
  std::exception_ptr fault;
  lock.unlock();
  try {
    streams_.poll(finished_, may_mark);
    copies_.poll(copies);
    if (trace_) record(std::span(finished_).subspan(known), copies);
  } catch (...) {
    fault = std::current_exception();
  }
  lock.lock();
  for (std::size_t i = known; i < finished_.size(); ++i) account(*finished_[i]);
  for (const auto& [order, seconds, end] : copies) {
    if (!order.left)
      (order.source           ? from_peers
       : order.what.to_device ? upload
                              : download)
          .learn(order.bytes(), seconds);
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
    trace_->note_copy(order.data->subject, order.source || order.what.to_device,
                      until - (1e6 * seconds), until);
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
  for (const early_result& each : done.results)
    devices_.memory.take_result(each, memory_node_, done.stream, done.ticket);
  devices_.memory.release(done.task, memory_node_, true);
  for (const auto& [address, bytes] : done.scratch) memory_.pool.free(address, bytes);
  if (done.measured >= 0)
    done.costs.learn(identity_.kind, done.size, done.measured, done.slow_launch);
  uncommit(done);
  done.task.work = nullptr;
  if (done.task.kind == node_kind::task) memory_.usage.tasks += done.tasks;
  memory_.usage.flops += done.task.flops;
}

/// Hold no lock.
void device_executor::retire_one() noexcept {
  node& task = finished_.back()->task;
  std::unique_ptr<job> done(finished_.back());
  finished_.pop_back();
  if (!done->checks.empty()) {
    const frame_scope running(task);
    try {
      for (const auto& check : done->checks) {
        if (!task.cause) check();
      }
    } catch (...) {
      blame(task, std::current_exception());
    }
    done->checks.clear();
  }
  done.reset();
  ready_list ready;
  task.path = route::launched;
  count_down(task, ready);
  dispatch(ready);
}

void device_executor::retire_finished(lock_type& lock, bool runs_checks) {
  if (finished_.empty() && !devices_.has_news()) return;
  devices_.leave(lock);
  // One at a time, because a check may block, and another thread then goes on with the list.
  while (!finished_.empty() && (runs_checks || finished_.back()->checks.empty())) retire_one();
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
