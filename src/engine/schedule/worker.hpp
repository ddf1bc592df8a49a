// One thread of the scheduler: how it picks tasks, searches, sleeps and stands in for others.
#pragma once

#include "engine/graph/thread_state.hpp"
#include "engine/schedule/scheduler.hpp"

#include <condition_variable>

namespace quiesce::detail {

/// Lives on its thread's stack.
class worker final : public role {
public:
  /// The thread starts out counted as searching.
  worker(scheduler& pool, seat& place) noexcept : pool_(pool), seat_(&place) {}
  void run() noexcept;
  /// Needs the scheduler's mutex. Without a seat, the thread ends.
  void wake(seat* place) noexcept;

  /// The calling thread's seat in `pool`, if it has one.
  static seat* seat_in(const scheduler& pool) noexcept {
    return current && &current->pool_ == &pool ? current->seat_ : nullptr;
  }
  /// Counts a child on `fence`, which the calling task is counted on.
  static void count_child(node& fence) noexcept;

  void step_aside() noexcept override;
  void resume() noexcept override;
  bool help(const node& target) noexcept override;

private:
  using clock = std::chrono::steady_clock;

  /// Returns a successor that is now ready, for this thread to run next.
  node* execute(node& task) noexcept;
  bool stands_down(node* successor) noexcept;
  node* pick(node* successor) noexcept;
  node* take_from_inbox() noexcept;
  node* steal() noexcept;
  node* look() noexcept;
  void adapt_pause(clock::time_point now) noexcept;
  node* search() noexcept;
  bool sleep() noexcept;
  void settle() noexcept;
  node* take_needed(const node& target) noexcept;

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local worker* current = nullptr;

  scheduler& pool_;
  /// Null while its task is blocked, and after that if no seat was vacant.
  seat* seat_;
  /// Tasks that have ended but are still counted on `owed_fence_`. Counting down in batches keeps
  /// the workers off a shared line. The debt is settled before the thread turns to anything that
  /// the fence does not wait for anyway.
  node* owed_fence_ = nullptr;
  std::uint32_t owed_ = 0;
  std::uint32_t picks_ = 0;
  /// When it last found a task by searching, and `picks_` then.
  clock::time_point found_at_;
  std::uint32_t picks_then_ = 0;
  /// Between two looks at the queues.
  clock::duration pause_{};
  std::uint32_t hurried_ = 0;
  /// Until then it sleeps instead of yielding, because a yield has cost it a time slice.
  clock::time_point crowded_until_;
  /// Timed bodies in a row that were tiny.
  int tiny_samples_ = 0;
  std::uint64_t retired_ahead_ = 0;
  std::size_t next_victim_ = 0;
  bool woken_ = false;
  std::condition_variable wake_up_;
};

} // namespace quiesce::detail
