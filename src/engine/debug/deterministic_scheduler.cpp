#include "engine/debug/deterministic_scheduler.hpp"

#include "engine/graph/context.hpp"
#include "engine/graph/dispatch.hpp"
#include "engine/graph/view_state.hpp"

#include <quiesce/error.hpp>

namespace quiesce::detail {
namespace {

using namespace std::chrono_literals;

/// Whoever was stuck was waiting for a task if it goes on this soon after one was let go.
constexpr auto prompt_reaction = 50ms;
/// A thread that polls and submits must not put its tasks off for longer than this.
constexpr auto longest_hold = 10s;

} // namespace

deterministic_scheduler::deterministic_scheduler(context& owner, const scheduler& workers,
                                                 std::vector<progress_source*> movers,
                                                 std::uint64_t seed)
    : owner_(owner), workers_(workers), movers_(std::move(movers)), thorough_(seed == 0),
      order_(seed) {
  if (!thread_.start("quiesce-order", [this] { run(); })) {
    throw error("no thread could be started to run QUIESCE_SCHEDULE");
  }
}

void deterministic_scheduler::stop() noexcept {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join_all();
}

void deterministic_scheduler::note_program_moved() noexcept {
  if (this_thread.owner == &owner_) return;
  const clock::time_point now = clock::now();
  const bool was_silent = now - std::exchange(last_call_, now) >= with_program_.time;
  if (!unasked_ || (!was_silent && order_.has_ready())) return;
  unasked_ = false;
  // The thread may hear of a task's end before we do.
  const bool prompt = last_running_ > 0 || now - last_move_ < prompt_reaction;
  if (was_silent && prompt) with_program_.shorten();
}

void deterministic_scheduler::note_submission(node& task) noexcept {
  const std::lock_guard lock(mutex_);
  order_.add_pending(task);
  note_program_moved();
}

void deterministic_scheduler::hold(node& task) noexcept {
  const std::lock_guard lock(mutex_);
  if (!order_.has_ready() && last_running_ == 0) last_move_ = clock::now();
  order_.add_ready(task);
  changed_.notify_one();
}

bool deterministic_scheduler::idle() {
  const std::lock_guard lock(mutex_);
  return !order_.has_ready();
}

void deterministic_scheduler::begin_wait(node& target) {
  const std::lock_guard lock(mutex_);
  const node* const task = this_thread.owner == &owner_ ? this_thread.current_task() : nullptr;
  waits_.push_back({&target, task, &this_thread});
  note_program_moved();
  if (!task) {
    unasked_ = false;
    with_program_.lengthen();
    with_tasks_.lengthen();
  }
  changed_.notify_one();
}

void deterministic_scheduler::end_wait() noexcept {
  std::unique_lock lock(mutex_);
  // The thread's innermost wait: an interruption's check may wait too.
  auto entry = std::prev(waits_.end());
  while (entry->thread != &this_thread) --entry;
  if (thorough_ && !entry->task && reached(*entry->target)) {
    entry->target = nullptr;
    run_the_rest(lock);
  }
  if (!entry->task) last_call_ = clock::now();
  waits_.erase(entry);
  changed_.notify_one();
}

/// Tasks that are stuck, or that keep submitting more, must not keep the wait from returning.
void deterministic_scheduler::run_the_rest(std::unique_lock<std::mutex>& lock) noexcept {
  const std::uint64_t most = released_ + 10000;
  changed_.notify_all();
  last_move_ = clock::now();
  while (released_ < most && clock::now() - last_move_ < with_tasks_.time) {
    if (const std::optional<int> running = running_tasks();
        running && *running <= stuck_ && !order_.has_ready() && !releasing_) {
      return;
    }
    lock.unlock();
    std::this_thread::sleep_for(20us);
    lock.lock();
  }
  with_tasks_.shorten();
}

/// The first of the program's threads that is waiting.
const deterministic_scheduler::blocked* deterministic_scheduler::asker() const noexcept {
  const auto first = std::ranges::find(waits_, nullptr, &blocked::task);
  return first == waits_.end() ? nullptr : &*first;
}

std::optional<int> deterministic_scheduler::running_tasks() const {
  // Work passes from the workers to the devices and back, so it could slip between two looks; the
  // count of ended tasks shows if it has.
  const std::uint64_t retired = workers_.retired();
  const auto look = [this] {
    return workers_.busy_threads() +
           (std::ranges::any_of(movers_, &progress_source::is_working) ? 1 : 0);
  };
  const int first = look();
  if (workers_.has_work() || look() != first || workers_.retired() != retired) {
    return std::nullopt;
  }
  // A thread whose wait is over is about to run.
  const auto over = [](const blocked& each) { return each.target && reached(*each.target); };
  return std::ranges::any_of(waits_, over) ? std::nullopt : std::optional(first);
}

void deterministic_scheduler::release(std::unique_lock<std::mutex>& lock) {
  node& task =
      order_.take(asker() ? asker()->target : nullptr, [this](const node& running) -> node* {
        const auto found = std::ranges::find(waits_, &running, &blocked::task);
        return found == waits_.end() ? nullptr : found->target;
      });
  last_move_ = clock::now();
  ++released_;
  ++last_running_;
  releasing_ = true;
  std::vector<handle<node>> garbage = order_.take_garbage();
  lock.unlock();
  garbage.clear();
  task.path = task.kinds == cpu_only ? route::host : route::deferred;
  ready_list ready;
  ready.push(task);
  dispatch_submitted(ready, owner_);
  lock.lock();
  releasing_ = false;
}

bool deterministic_scheduler::may_release(int running) noexcept {
  const clock::time_point now = clock::now();
  if (running < stuck_ && now - last_move_ < prompt_reaction) with_tasks_.shorten();
  stuck_ = std::min(stuck_, running);
  if (std::exchange(last_running_, running) != running) last_move_ = now;
  if (!order_.has_ready()) return false;

  if (!asker() && (now - last_call_ >= with_program_.time || now - last_move_ >= longest_hold)) {
    unasked_ = true;
  }
  if (!asker() && !unasked_) return false;
  if (now - last_move_ >= with_tasks_.time && workers_.has_free_core()) stuck_ = running;
  return running == stuck_;
}

void deterministic_scheduler::run() noexcept {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (const std::optional<int> running = running_tasks(); running && may_release(*running)) {
      // The report comes first, or a wait for that task could return before it.
      if ((unasked_ || stuck_ > 0) && !std::exchange(told_, true)) {
        lock.unlock();
        owner_.report(
            "quiesce: QUIESCE_SCHEDULE: the program or a task has blocked or computed for a "
            "while outside the runtime, so a task was started out of turn. The order may not "
            "repeat.\n");
        lock.lock();
      }
      release(lock);
      continue;
    }
    if (!order_.has_ready() && last_running_ == 0) {
      changed_.wait(lock);
      continue;
    }
    const clock::duration quiet = clock::now() - last_move_;
    if (quiet < 200us) {
      lock.unlock();
      std::this_thread::yield();
      lock.lock();
    } else {
      changed_.wait_for(lock, std::min<clock::duration>(quiet / 8, 5ms));
    }
  }
}

} // namespace quiesce::detail
