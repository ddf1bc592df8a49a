#include "engine/api/process.hpp"

#include "base/process/exit_flag.hpp"
#include "base/threads/thread_id.hpp"
#include "engine/api/runtime_impl.hpp"
#include "engine/wait/exit_wait.hpp"
#include "engine/wait/live_runtimes.hpp"
#include "engine/wait/scope_wait.hpp"
#include "engine/wait/wait.hpp"

#include <quiesce/exit.hpp>
#include <quiesce/runtime.hpp>

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

namespace quiesce::detail {

namespace {

/// Never destroyed. A forked child starts a new one, and keeps the old one reachable.
struct process_state {
  process_state* inherited = nullptr;
  std::mutex default_mutex{}; // NOLINT(readability-redundant-member-init)
  std::atomic<runtime*> shared{nullptr};
};

process_state*& process() {
  static process_state* state = new process_state;
  return state;
}

void wait_with_ranks(context& runtime, node& target) {
  impl_of(runtime).cluster->progress.take_over();
  const exit_guard guard;
  wait({.target = target,
        .call = "exit, for the runtime made",
        .where = runtime.made_at,
        .in_destructor = true});
}

/// Calls `finish` with the tasks that each runtime has, and again where another's have added some.
template <class Finish> void for_pending_work(Finish finish) {
  exit_begun = true;
  for (bool first = true, again = true; std::exchange(again, false); first = false) {
    for (const handle<context>& runtime : live_runtimes()) {
      if (!runtime->has_foreign_children.exchange(false) && !first) continue;
      again = true;
      const handle<node> fence = close_fence(*runtime->tasks);
      if (!fence || reached(*fence)) continue;
      leaves_exit_to_ranks(*runtime) ? wait_with_ranks(*runtime, *fence)
                                     : void(finish(*runtime, *fence));
    }
  }
}

void early_exit_stage() { for_pending_work(wait_before_destructors); }

void final_exit_stage() {
  for_pending_work(wait_at_exit);
  // The workers stay, asleep, for the destructors of globals that still have tasks to submit.
  for (const handle<context>& runtime : live_runtimes()) {
    impl_of(*runtime).close(!runtime->abandoned, true);
    runtime_of(*runtime).workers.note_exit();
    runtime_of(*runtime).run_ahead.note_exit();
    impl_of(*runtime).segments.note_exit();
  }
  this_thread.is_past_exit = true;
}

void call_at_exit(void (*stage)()) noexcept {
  on_exit(
      [](int status, void* call) {
        enter_exit(status);
        reinterpret_cast<void (*)()>(call)();
      },
      reinterpret_cast<void*>(stage));
}

/// `exit` destroys the calling thread's thread-locals before it runs any handler. On the main
/// thread, a handler that is added then comes ahead of those that any library has.
void watch_main_thread() {
  struct sentinel {
    ~sentinel() {
      if (kernel_thread_id() == getpid()) call_at_exit(early_exit_stage);
    }
  };
  if (kernel_thread_id() == getpid()) {
    [[maybe_unused]] thread_local const sentinel last_words;
  }
}

/// Handlers cannot be taken back, so a program that makes runtimes without end stops adding them.
void add_exit_handler(void (*stage)()) noexcept {
  static constinit std::atomic<std::uint64_t> added{0};
  if (added++ < 256) call_at_exit(stage);
}

/// Puts the early stage ahead of the destructors of the globals that exist by now. Past the final
/// stage, it has that run once more.
void watch_exit_again() noexcept {
  std::exchange(this_thread.is_past_exit, false) ? call_at_exit(final_exit_stage)
                                                 : add_exit_handler(early_exit_stage);
}

int end_before_exit(runtime& owner, int status, bool waits) {
  runtime_impl& state = impl_of(*internals::state(owner));
  if (state.forked()) return status;
  const int result = finish_or_abandon(state, status, waits);
  state.write_out();
  return result;
}

void start_child() {
  ++fork_generation;
  process() = new process_state{process()};
  forget_live_runtimes();
  forget_waiters();
  forget_exit();
  briefly_blocked_tasks = 0;
  // If a task forked, the child is not that task.
  this_thread.role = nullptr;
  this_thread.owner = nullptr;
  this_thread.frames = nullptr;
}

[[maybe_unused]] const int installed = [] {
  process();
  watch_main_thread();
  std::atexit(final_exit_stage); // After the destructors of every global that uses this library.
  return pthread_atfork(nullptr, nullptr, start_child);
}();

} // namespace

void watch_exit(context& runtime) {
  watch_main_thread();
  // The drivers have just registered their own handlers, so ours will run before theirs.
  if (runtime.has_devices()) add_exit_handler(final_exit_stage);
  exit_handler_renewer = watch_exit_again;
  add_live_runtime(runtime);
}

void watch_exit_before_drivers() noexcept {
  // They start once, perhaps after `add_exit_handler` has reached its limit.
  [[maybe_unused]] static const bool added = (call_at_exit(final_exit_stage), true);
}

} // namespace quiesce::detail

namespace quiesce {

int finish_before_exit(runtime& owner, int status) {
  return detail::end_before_exit(owner, status, true);
}

int abandon_before_exit(runtime& owner, int status) {
  return detail::end_before_exit(owner, status, false);
}

runtime& default_runtime() {
  detail::process_state& state = *detail::process();
  if (runtime* const shared = state.shared.load(std::memory_order_acquire)) return *shared;
  const std::lock_guard lock(state.default_mutex);
  if (!state.shared) state.shared = new runtime;
  return *state.shared;
}

} // namespace quiesce
