// Gives ready tasks to CPU cores.
//
// There is one seat for each core, with a deque. A thread needs a seat to look for tasks. It gives
// the seat up to sleep, and also when its task blocks, so that another thread takes the core over.
// Threads are started when first needed.
//
// Why no wake-up is lost. All the operations named here are sequentially consistent.
//   A thread that adds a task    (1) makes a queue non-empty (if it was already, another thread
//   did); then
//                                (2) reads `vacant_count_` and `searching_`, and fills a seat if
//                                    nobody is searching and one is vacant.
//   A thread that leaves a seat  (3) raises `vacant_count_`, lowers `searching_` if it was counted;
//   or that finds a task         (4) then looks at every queue, and does (2) if one is non-empty.
// Either (2) comes after (3) and sees that it has to fill a seat, or (4) comes after (1) and sees
// the task. If (2) does nothing, somebody is searching, or every seat is taken; each of those
// threads has (3) and (4) still to come. A thread that is being woken already counts as searching.
#pragma once

#include "base/threads/thread_set.hpp"
#include "engine/graph/progress_source.hpp"
#include "engine/schedule/shared_queues.hpp"
#include "engine/schedule/work_deque.hpp"

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace quiesce::detail {

class worker;

struct seat {
  work_deque<node> deque;
  /// Tasks ended here, bodies run here, and their flops. Only the occupant writes them.
  alignas(cache_line) std::atomic<std::uint64_t> retired{0};
  std::atomic<std::uint64_t> run{0};
  std::atomic<std::uint64_t> flops{0};
};

class scheduler final : public progress_source {
public:
  scheduler(context& owner, int cores);

  int cores() const noexcept { return static_cast<int>(seats_.size()); }
  /// Queues a task whose data is in host memory.
  void push(node& task) noexcept;
  /// Fills a seat if there is work and nobody looks for it.
  void wake_if_needed() noexcept {
    if (has_work()) signal();
  }
  /// Has workers poll `source` while they find no task. Call it before the first `push`.
  void poll_when_idle(progress_source& source) noexcept { polled_ = &source; }

  void nudge() noexcept override { wake_if_needed(); }
  bool idle() override { return !has_work() && busy_threads() == 0; }
  std::string explain() override {
    return has_work() ? "  Tasks are ready, and wait for a core.\n" : "";
  }
  bool has_free_core() const noexcept { return searching_.load() > 0 || vacant_count_.load() > 0; }
  /// Whether a task is queued.
  bool has_work() const noexcept;
  /// The threads that are running a task or looking for one, and are not blocked in the runtime.
  int busy_threads() const noexcept override {
    return cores() - vacant_count_.load() + standing_.load();
  }
  /// A thread has begun to wait, so searching workers should look at once.
  void hurry() noexcept override { hurried_.fetch_add(1, std::memory_order_relaxed); }
  /// The number of the calling thread's seat, if it has one.
  std::optional<std::size_t> own_seat() const noexcept;
  /// Tasks that have ended, on any thread.
  std::uint64_t retired() const noexcept override { return sum(&seat::retired); }
  void count_retired() noexcept { count(&seat::retired); }
  /// CPU bodies that have run.
  std::uint64_t run() const noexcept { return sum(&seat::run); }
  std::uint64_t flops() const noexcept { return sum(&seat::flops); }
  void count_run(float flops) noexcept {
    count(&seat::run);
    if (flops > 0) count(&seat::flops, static_cast<std::uint64_t>(std::min(flops, 1e18F)));
  }
  /// Joins the threads. Every task must have ended.
  void stop() noexcept;
  /// The process is exiting. The workers stay, but a spare one may still end.
  void note_exit() noexcept { threads_.detach_finished(); }

private:
  friend class worker;

  using counter = std::atomic<std::uint64_t> seat::*;

  std::uint64_t sum(counter which) const noexcept;
  void count(counter which, std::uint64_t more = 1) noexcept;
  void signal() noexcept {
    if (vacant_count_.load() > 0 && searching_.load() == 0) fill_seat();
  }
  void fill_seat() noexcept;
  seat* take_seat() noexcept;
  void vacate(seat& place) noexcept;

  context& owner_;
  progress_source* polled_ = nullptr;
  std::vector<seat> seats_;
  inbox inbox_;
  ranked_queue ranked_;
  alignas(cache_line) std::atomic<int> searching_{0};
  alignas(cache_line) std::atomic<int> vacant_count_;
  /// Threads whose task has resumed after a block and found no seat.
  std::atomic<int> standing_{0};
  std::atomic<bool> stopping_{false};
  /// Relaxed everywhere: it only cuts a pause short.
  alignas(cache_line) std::atomic<std::uint32_t> hurried_{0};
  /// Takes the counts of the threads that have no seat.
  seat elsewhere_;

  /// Guards the two lists, and the seat of a worker that is in `sleepers_`.
  std::mutex mutex_;
  std::vector<seat*> vacant_;
  std::vector<worker*> sleepers_;
  thread_set threads_;
};

} // namespace quiesce::detail
