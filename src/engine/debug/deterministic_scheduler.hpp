// Runs one repeatable schedule, for `QUIESCE_SCHEDULE`.
//
// It holds every ready task back, and lets one go only when the program is waiting and the runtime
// has come to rest. The choice then depends on the graph and the seed alone, never on timing.
//
// A correct program may wait in ways that the runtime cannot see: on a flag, a latch, a lock. So
// when nothing has moved for a while, the deterministic scheduler goes on without being asked, or
// beside the task that seems stuck. That takes a second at first, less each time that it turns out
// to help, and more again with each wait that the runtime does see.
#pragma once

#include "base/threads/thread_set.hpp"
#include "engine/debug/seeded_order.hpp"
#include "engine/schedule/scheduler.hpp"

#include <chrono>
#include <condition_variable>
#include <list>
#include <optional>

namespace quiesce::detail {

class deterministic_scheduler final : public progress_source {
public:
  /// Hostile orders may block more tasks at once than the program's own order would.
  static constexpr int extra_cores = 256;

  /// `devices` is null if there are none.
  deterministic_scheduler(context& owner, const scheduler& workers,
                          std::vector<progress_source*> movers, std::uint64_t seed);
  deterministic_scheduler(const deterministic_scheduler&) = delete;
  ~deterministic_scheduler() { stop(); }

  /// For a task that has just been linked, before it is dispatched.
  void note_submission(node& task) noexcept;
  /// For a task that is ready.
  void hold(node& task) noexcept;
  void stop() noexcept;

  bool idle() override;
  void begin_wait(node& target) override;
  void end_wait() noexcept override;

private:
  using clock = std::chrono::steady_clock;

  struct patience {
    static constexpr clock::duration most = std::chrono::seconds(1);
    clock::duration time = most;

    void shorten() noexcept { time = std::max(time / 4, most / 256); }
    void lengthen() noexcept { time = std::min(time * 2, most); }
  };

  struct blocked {
    /// Null while a wait that is over lets the other ready tasks run.
    node* target;
    /// Null for one of the program's own threads.
    const node* task;
    const thread_state* thread;
  };

  void run() noexcept;
  /// How many tasks are running and not blocked in the runtime; nothing while that is changing.
  std::optional<int> running_tasks() const;
  const blocked* asker() const noexcept;
  void run_the_rest(std::unique_lock<std::mutex>& lock) noexcept;
  bool may_release(int running) noexcept;
  void note_program_moved() noexcept;
  void release(std::unique_lock<std::mutex>& lock);

  context& owner_;
  const scheduler& workers_;
  /// The devices and the pager, of which the runtime may have neither.
  const std::vector<progress_source*> movers_;
  /// For seed 0: a wait returns only when all that was ready has run, as in a sequential program.
  const bool thorough_;
  /// Guards everything below.
  std::mutex mutex_;
  std::condition_variable changed_;
  seeded_order order_;
  std::list<blocked> waits_;
  /// The program's threads are taken to be waiting, until one of them calls the runtime again.
  bool unasked_ = false;
  /// How many of the running tasks are taken to be stuck.
  int stuck_ = 0;
  patience with_program_;
  patience with_tasks_;
  /// When a task last started or ended, and when one of the program's threads last called.
  clock::time_point last_move_ = clock::now();
  clock::time_point last_call_ = last_move_;
  int last_running_ = 0;
  bool told_ = false;
  std::uint64_t released_ = 0;
  /// A task has been taken, and is on its way to a worker or a device.
  bool releasing_ = false;
  bool stopping_ = false;
  thread_set thread_;
};

} // namespace quiesce::detail
