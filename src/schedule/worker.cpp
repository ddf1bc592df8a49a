#include "schedule/worker.hpp"

#include "runtime/core.hpp"
#include "runtime/lifecycle.hpp"
#include "wait/inspect.hpp"

#include <array>
#include <chrono>

namespace quiesce::detail {
namespace {

using namespace std::chrono_literals;

/// How long a worker looks for tasks before it sleeps; a few times what waking it costs.
constexpr auto search_time = 100us;
/// How long a thread sleeps before it ends, if there are more sleepers than seats.
constexpr auto spare_lifetime = 1s;
/// Every so many picks the oldest task goes first, so that a task that keeps submitting itself
/// starves nobody.
constexpr std::uint32_t fairness_period = 128;

} // namespace

void worker::run() noexcept {
  const employment hired(pool_.owner_, *this);
  current = this;
  do {
    node* task = search();
    while (task) {
      task = pick(execute(*task));
      if (!task && seat_) {
        settle();
        ++pool_.searching_;
        task = search();
      }
    }
    settle();
  } while (sleep());
  current = nullptr;
}

node* worker::execute(node& task) noexcept {
  node* const fence = task.fence;
  if (fence != owed_fence_) settle();
  ready_list ready;
  run_on_host(task, ready);

  if (fence != owed_fence_) settle(); // The task may have run others while it waited.
  owed_fence_ = fence;
  ++owed_;
  pool_.count_retired();
  return ready.empty() ? nullptr : dispatch_keeping_one(ready, pool_.owner_);
}

void worker::settle() noexcept {
  node* const fence = std::exchange(owed_fence_, nullptr);
  if (owed_ == 0) return;
  ready_list ready;
  count_down(*fence, ready, std::exchange(owed_, 0));
  dispatch(ready);
}

void worker::count_child(node& fence) noexcept {
  if (current && current->owed_fence_ == &fence && current->owed_ > 0) {
    --current->owed_;
  } else {
    // Relaxed: the parent's own count keeps the fence from ending.
    fence.pending.fetch_add(1, std::memory_order_relaxed);
  }
}

node* worker::pick(node* successor) noexcept {
  const bool fair_turn = ++picks_ % fairness_period == 0;
  if (successor) {
    if (seat_ && !fair_turn && pool_.ranked_.best() < successor->priority &&
        successor->priority >= 0) {
      return successor;
    }
    if (seat_ && successor->priority == 0 && pool_.ranked_.best() <= 0 && pool_.inbox_.empty() &&
        seat_->deque.empty()) {
      return successor;
    }
    pool_.push(*successor);
  }
  if (!seat_) return nullptr;

  node* task = pool_.ranked_.take_above(0);
  if (!task && fair_turn) {
    const bool inbox_first = picks_ % (2 * fairness_period) == 0;
    if (!inbox_first) task = seat_->deque.steal();
    if (!task) pool_.inbox_.take({&task, 1}, 1);
  }
  if (!task) task = seat_->deque.pop();
  return task ? task : take_from_inbox();
}

node* worker::take_from_inbox() noexcept {
  // The deque is empty, so the batch fits.
  std::array<node*, 32> batch;
  const std::size_t count = pool_.inbox_.take(batch, (pool_.seats_.size() + 1) / 2);
  if (count == 0) return nullptr;
  for (std::size_t i = 0; i < count; ++i) {
    __builtin_prefetch(batch[i], 1);
    __builtin_prefetch(batch[i]->bytes() + cache_line, 1);
  }
  for (std::size_t i = count - 1; i > 0; --i) seat_->deque.push(batch[i]);
  if (count > 1) pool_.signal();
  return batch[0];
}

node* worker::steal() noexcept {
  for (std::size_t tries = pool_.seats_.size(); tries > 0; --tries) {
    if (node* const task = pool_.seats_[next_victim_].deque.steal()) return task;
    if (++next_victim_ == pool_.seats_.size()) next_victim_ = 0;
  }
  return nullptr;
}

/// Starts counted as searching. Ends not counted if it finds a task, and still counted if not.
node* worker::search() noexcept {
  std::chrono::steady_clock::time_point give_up;
  for (int round = 0; !pool_.stopping_.load(std::memory_order_relaxed); ++round) {
    node* task = pool_.ranked_.take_above(0);
    if (!task) task = seat_->deque.pop();
    if (!task) task = take_from_inbox();
    if (!task) task = steal();
    if (!task) task = pool_.ranked_.take_above(ranked_queue::nothing);
    if (task) {
      if (--pool_.searching_ == 0 && pool_.vacant_count_.load() > 0) pool_.wake_if_needed();
      return task;
    }
    if (pool_.owner_.config.schedule) break; // The sequencer is waiting for us to come to rest.
    if (round < 8) {
      for (int i = 0; i < 8; ++i) cpu_pause();
      continue;
    }
    // Yielding lets a submitter that shares this core get on.
    std::this_thread::yield();
    const auto now = std::chrono::steady_clock::now();
    if (round == 8) give_up = now + search_time;
    if (now > give_up && round > 32) break;
  }
  return nullptr;
}

/// Returns true with a seat and counted as searching, or false if the thread is to end.
bool worker::sleep() noexcept {
  std::unique_lock lock(pool_.mutex_);
  if (seat_) {
    pool_.vacate(*std::exchange(seat_, nullptr));
    --pool_.searching_;
  } else {
    --pool_.standing_;
  }
  if (pool_.stopping_) return false;
  woken_ = false;
  pool_.sleepers_.push_back(this);
  const bool spare = pool_.sleepers_.size() > pool_.seats_.size();
  lock.unlock();
  pool_.wake_if_needed(); // It may well wake this very thread.
  lock.lock();

  const auto woken = [this] { return woken_; };
  if (!spare) {
    wake_up_.wait(lock, woken);
  } else if (!wake_up_.wait_for(lock, spare_lifetime, woken)) {
    std::erase(pool_.sleepers_, this);
  }
  return seat_ != nullptr;
}

void worker::wake(seat* place) noexcept {
  seat_ = place;
  woken_ = true;
  wake_up_.notify_one();
}

void worker::step_aside() noexcept {
  settle();
  if (!seat_) {
    --pool_.standing_;
    return;
  }
  {
    const std::lock_guard lock(pool_.mutex_);
    pool_.vacate(*std::exchange(seat_, nullptr));
  }
  pool_.wake_if_needed();
}

void worker::resume() noexcept {
  // The task goes on even without a seat. Waiting for one could hang a correct program, in which
  // the tasks that have the seats need a lock that this one holds.
  const std::lock_guard lock(pool_.mutex_);
  seat_ = pool_.take_seat();
  if (!seat_) ++pool_.standing_;
}

/// Looks through the newest tasks of this seat, where a task's children are.
node* worker::take_needed(const node& target) noexcept {
  std::array<node*, 16> passed;
  std::size_t count = 0;
  node* found = nullptr;
  while (!found && count < passed.size()) {
    node* const task = seat_->deque.pop();
    if (!task) break;
    (surely_precedes(*task, target) ? found : passed[count++]) = task;
  }
  if (count == 0) return found;
  while (count > 0) seat_->deque.push(passed[--count]);
  pool_.signal(); // Another thread may have seen the deque empty meanwhile.
  return found;
}

bool worker::help(const node& target) noexcept {
  if (!seat_ || pool_.ranked_.best() > 0 || !stack_is_ample()) return false;
  node* const task = take_needed(target);
  if (!task) return false;
  if (node* const successor = execute(*task)) pool_.push(*successor);
  if (owed_fence_ != this_thread.current_task()->fence) settle();
  return true;
}

} // namespace quiesce::detail
