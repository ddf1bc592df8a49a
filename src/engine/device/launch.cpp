// The executor's staging and launching of jobs. device_executor.cpp has its loop and completions.
#include "base/text/bytes.hpp"
#include "engine/device/device_check.hpp"
#include "engine/device/device_executor.hpp"
#include "engine/device/device_set.hpp"
#include "engine/graph/arguments.hpp"
#include "engine/graph/dispatch.hpp"
#include "engine/graph/graph.hpp"
#include "engine/graph/reduction_epoch.hpp"
#include "engine/graph/view_state.hpp"
#include "engine/trace/profiler_range.hpp"
#include "engine/wait/child_tasks.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace quiesce::detail {
namespace {

/// How many jobs are prefetched for. More would reach past the work that is really next, since
/// that becomes ready only as its predecessors are launched.
constexpr std::ptrdiff_t window = 16;

std::exception_ptr refusal_of_stream(backend& device, void* foreign) noexcept {
  try {
    device.check_stream(foreign);
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

} // namespace

class device_executor::services final : public launch_services {
public:
  services(device_executor& owner, job& running) noexcept : owner_(owner), running_(running) {}

  void* scratch(std::size_t bytes) override { return owner_.reserve_scratch(running_, bytes); }
  void on_completion(std::function<void()> check) override {
    running_.checks.push_back(std::move(check));
  }

private:
  device_executor& owner_;
  job& running_;
};

bool device_executor::stage() {
  bool moved = false;
  starved_ = nullptr;
  for (auto position = queued_.begin(); position != queued_.end();) {
    job& next = **position;
    const auto ahead = std::ranges::lower_bound(staged_, &next, by_rank{}) - staged_.begin();
    if (ahead >= window || std::ssize(staged_) >= 4 * window) break;
    const staging result = stage(next);
    if (result == staging::later) break;
    if (result == staging::starved && !starved_) starved_ = &next;
    moved = moved || result == staging::moved;
    position = result == staging::moved ? queued_.begin() : std::next(position);
  }
  return moved;
}

device_executor::staging device_executor::place_again(job& queued) noexcept {
  withdraw(queued);
  devices_.place(queued.task);
  return staging::moved;
}

device_executor::staging device_executor::stage(job& next) {
  node& task = next.task;
  if (will_not_run(task) || footprint(task, memory_node_) > capacity_) return place_again(next);
  // With work in hand, a prefetch does not push out what will be needed sooner.
  const bool ahead = staged_.size() >= 2 && outranks(staged_[1]->task, task);
  try {
    const reservation result =
        devices_.memory.reserve(task, memory_node_, ahead ? task.sequence : 0);
    if (result == reservation::later) return staging::later;
    if (result == reservation::no_room) {
      // Beside a blocked body it may never fit, and the jobs that pass it must stay.
      if (open_bodies_ == 0 && take_back(&next)) return staging::moved;
      if (in_flight()) return staging::later;
      // The task's own copies may be what splits the free memory.
      if (devices_.memory.evict_all(memory_node_)) return staging::moved;
      const std::uint64_t here = std::uint64_t{1} << memory_node_;
      next.refused |= here;
      // A prefetch that waited for room would hold up the writers of its data.
      if (open_bodies_ == 0 || task.kind == node_kind::sync || devices_.can_run_elsewhere(next)) {
        return place_again(next);
      }
      next.refused &= ~here;
      return staging::starved;
    }
  } catch (const out_of_memory&) {
    withdraw(next);
    devices_.fail(task, std::current_exception()); // The host has no room for a write-back.
    return staging::moved;
  }
  withdraw(next);
  staged_.insert(std::ranges::lower_bound(staged_, &next, by_rank{}), &next);
  next.committed_at = committed_.size();
  committed_.push_back(&next);
  next.staged_at = coarse_now();
  committed_seconds_ += next.seconds;
  return staging::moved;
}

/// Returns a staged job to the queue.
void device_executor::unstage(job& staged) noexcept {
  std::erase(staged_, &staged);
  uncommit(staged);
  devices_.memory.release(staged.task, memory_node_, false);
  enqueue(staged);
}

/// Gives up the least urgent prefetch.
bool device_executor::take_back(const job* unless_ahead_of) noexcept {
  if (staged_.empty()) return false;
  job& last = *staged_.back();
  if (unless_ahead_of && outranks(last.task, unless_ahead_of->task)) return false;
  if (directory::uploading(last.task, memory_node_)) return false;
  unstage(last);
  return true;
}

stream_tickets device_executor::dependencies(const node& task) const noexcept {
  stream_tickets after{};
  for (const edge& use : task.uses()) {
    const device_copy& copy = stored(use, memory_node_).copies->on(memory_node_);
    const stream_tickets& earlier = writes(use.how) ? copy.last_use : copy.last_write;
    for (std::size_t i = 0; i < stream_count; ++i) after[i] = std::max(after[i], earlier[i]);
  }
  for (const edge& edge : task.afters()) {
    if (const job* const source = running_source(edge)) {
      after[source->stream] = std::max(after[source->stream], source->ticket);
    }
  }
  return after;
}

void device_executor::record_uses(const job& launched) noexcept {
  for (const edge& use : launched.task.uses()) {
    device_copy& copy = stored(use, memory_node_).copies->on(memory_node_);
    if (writes(use.how)) {
      copy.last_write = copy.last_use = {};
      copy.last_write[launched.stream] = launched.ticket;
    }
    copy.last_use[launched.stream] = launched.ticket;
  }
}

bool device_executor::launch_one(lock_type& lock) {
  job* chosen = nullptr;
  stream_tickets after{};
  // Every staged job gets its inputs, whether or not an earlier one can go.
  for (job* const each : staged_) {
    node& task = each->task;
    std::exception_ptr refusal;
    try {
      if (!devices_.memory.fetch_inputs(task, memory_node_) || chosen) continue;
    } catch (const out_of_memory&) {
      refusal = std::current_exception();
      if (directory::uploading(task, memory_node_)) continue;
    }
    if (each->foreign && !refusal) refusal = refusal_of_stream(*backend_, each->foreign);
    if (refusal || will_not_run(task) || directory::needs_lost_data(task)) {
      unstage(*each);
      withdraw(*each);
      refusal ? devices_.fail(task, refusal) : devices_.place(task);
      return true;
    }
    after = dependencies(task);
    if (const auto stream = streams_.choose(*each, after)) {
      each->stream = *stream;
      chosen = each;
    }
  }
  if (chosen) launch(lock, *chosen, after);
  return chosen != nullptr;
}

void device_executor::launch_as_guest(lock_type& lock, job& next) {
  if (stage(next) == staging::moved) launch_one(lock);
}

/// What the back end throws outside the body is passed on.
void device_executor::call_body(job& next, buffer* buffers, bool timed) {
  node& task = next.task;
  std::optional<device_access_check> check;
  if (devices_.owner.config.check) {
    check.emplace(*backend_, task, std::vector(buffers, buffers + task.use_count));
  }
  {
    const frame_scope running(task);
    services lent(*this, next);
    const auto start =
        timed ? std::chrono::steady_clock::now() : std::chrono::steady_clock::time_point{};
    try {
      const profiler_range range(task);
      const body_scope body;
      backend_->launch({next.stream, task.table->run[static_cast<std::size_t>(identity_.kind)],
                        task.payload(), join_arguments(task, buffers), lent});
    } catch (...) {
      blame(task, std::current_exception());
    }
    next.slow_launch =
        timed && std::chrono::steady_clock::now() - start > std::chrono::milliseconds(2);
  }
  if (check) check->verify(next.stream);
}

void device_executor::launch(lock_type& lock, job& next, const stream_tickets& after) {
  node& task = next.task;
  buffer_array buffers = buffers_for(task);
  std::erase(staged_, &next);
  devices_.memory.begin_use(task, memory_node_, buffers.data());
  if (task.kind == node_kind::task) devices_.memory.list_results(task, memory_node_, next.results);
  const bool timed =
      task.kind == node_kind::task && (next.costs.count_run(identity_.kind) || trace_);
  take_orders();
  devices_.announce_orders();
  ++launches_since_poll_;
  tiny_in_a_row_ = is_tiny(next) ? tiny_in_a_row_ + 1 : 0;
  ++open_bodies_;
  lock.unlock();

  // The successors were written by another core, and are placed as soon as the body returns.
  for (const edge& use : task.uses().first(std::min(task.use_count, 4U))) {
    const auto* const later = reinterpret_cast<const char*>(use.later());
    for (std::ptrdiff_t line = -2; later && line < 2; ++line)
      __builtin_prefetch(later + (line * std::ptrdiff_t{cache_line}), 1);
  }
  std::exception_ptr fault;
  try {
    copies_.start();
    streams_.prepare(next, after, timed);
    if (task.kind == node_kind::task) {
      call_body(next, buffers.data(), timed);
      for (early_result& each : next.results) {
        if (!task.cause) each.fetched = backend_->fetch(next.stream, each.what);
      }
    } else if (task.kind == node_kind::view) {
      state_of(task).storage = join_arguments(task, buffers.data()).front();
      next.handed_over = backend_->mark(next.stream, false);
    } else if (device_event* const point = state_of(task).followed) {
      backend_->wait(next.stream, *point);
    }
  } catch (...) {
    fault = std::current_exception();
  }

  lock.lock();
  if (!next.handed_over) return finish_launch(lock, next, fault);
  lent_.push_back(&next);
  devices_.send_on(task, route::lent);
}

void device_executor::finish_launch(lock_type& lock, job& launched,
                                    const std::exception_ptr& fault) {
  node& task = launched.task;
  --open_bodies_;
  if (memory_.lost) { // While the body was blocked, or was waiting for scratch memory.
    lock.unlock();
    backend_->drain();
    lock.lock();
    blame(task, memory_.lost->exception);
    account(launched);
    finished_.push_back(&launched);
    return;
  }
  // Even a body that threw may have enqueued work, so it is tracked like any other.
  streams_.add(launched);
  if (fault) std::rethrow_exception(fault);
  record_uses(launched);
  streams_.seal(launched);
  if (!task.cause) issue_successors(task);
}

void device_executor::issue_successors(node& launched) noexcept {
  ready_list ready;
  issue(launched, ready);
  while (node* const successor = ready.pop())
    awaits_launch(*successor) ? devices_.send_on(*successor, route::offered)
                              : devices_.place(*successor);
}

/// Called from the body, so it cannot let the loop make room: it goes on polling here instead.
void* device_executor::reserve_scratch(job& running, std::size_t bytes) {
  lock_type lock(devices_.mutex);
  running.scratch.reserve(running.scratch.size() + 1);
  while (!memory_.lost) {
    try {
      void* address = nullptr;
      const reservation result = bytes > capacity_
                                     ? reservation::no_room
                                     : devices_.memory.reserve(bytes, memory_node_, address);
      if (result == reservation::made) {
        running.scratch.emplace_back(address, bytes);
        return address;
      }
      if (bytes > capacity_) break;
      if (result == reservation::no_room && take_back(nullptr)) continue;
      if (result == reservation::no_room && !in_flight()) {
        // The task's own data splits the free memory, and cannot move now.
        address = memory_.pool.allocate_apart(bytes);
        if (!address) break;
        running.scratch.emplace_back(address, bytes);
        return address;
      }
      start_copies(lock);
      trim(lock);
      if (!poll(lock)) changed_.wait_for(lock, std::chrono::microseconds(20));
    } catch (const out_of_memory&) {
      throw;
    } catch (...) {
      lose(lock, std::current_exception());
    }
  }
  if (memory_.lost) std::rethrow_exception(memory_.lost->exception);
  throw out_of_memory(fmt::format("{} asked for {} of scratch memory on {}, where its data takes "
                                  "{} and the limit is {}",
                                  describe(running.task), describe_bytes(bytes), identity_.name,
                                  describe_bytes(footprint(running.task, memory_node_)),
                                  describe_bytes(capacity_)));
}

} // namespace quiesce::detail
