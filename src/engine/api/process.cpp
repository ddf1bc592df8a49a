#include "engine/api/process.hpp"

#include "base/loader/call_stack.hpp"
#include "engine/cluster/cluster_context.hpp"
#include "engine/graph/context.hpp"
#include "engine/wait/exit_wait.hpp"
#include "engine/wait/scope_wait.hpp"
#include "engine/wait/wait.hpp"

#include <quiesce/error.hpp>
#include <quiesce/runtime.hpp>

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

namespace quiesce::detail {

namespace {

/// Never destroyed. A forked child starts a new one, and keeps the old one reachable.
struct process_state {
  process_state* inherited = nullptr;
  std::mutex mutex{};            // NOLINT(readability-redundant-member-init)
  std::vector<core*> runtimes{}; // NOLINT(readability-redundant-member-init)
  std::mutex default_mutex{};    // NOLINT(readability-redundant-member-init)
  std::atomic<runtime*> shared{nullptr};
};

process_state*& process() {
  static process_state* state = new process_state;
  return state;
}

[[gnu::tls_model("initial-exec")]] constinit thread_local bool exit_begun = false;

void wait_with_ranks(core& runtime, node& target) {
  runtime.cluster->progress.submitter = &this_thread;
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
    for (const handle<core>& runtime : live_runtimes()) {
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
  for (const handle<core>& runtime : live_runtimes()) {
    runtime->close(!runtime->abandoned, true);
    runtime->workers.note_exit();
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
      if (gettid() == getpid()) call_at_exit(early_exit_stage);
    }
  };
  if (gettid() == getpid()) {
    [[maybe_unused]] thread_local const sentinel last_words;
  }
}

/// Handlers cannot be taken back, so a program that makes runtimes without end stops adding them.
void add_exit_handler(void (*stage)()) noexcept {
  static constinit std::atomic<std::uint64_t> added{0};
  if (added++ < 256) call_at_exit(stage);
}

void start_child() {
  ++fork_generation;
  process() = new process_state{process()};
  forget_waiters();
  forget_exit();
  briefly_blocked_tasks = 0;
  // If a task forked, the child is not that task.
  this_thread.duty = nullptr;
  this_thread.employer = nullptr;
  this_thread.frames = nullptr;
}

[[maybe_unused]] const int installed = [] {
  process();
  watch_main_thread();
  std::atexit(final_exit_stage); // After the destructors of every global that uses this library.
  return pthread_atfork(nullptr, nullptr, start_child);
}();

} // namespace

void refuse_forked() {
  throw usage_error("this runtime belongs to the process that forked this one, and its threads are "
                    "not here; start a new runtime in the child");
}

std::vector<handle<core>> live_runtimes() {
  std::vector<handle<core>> all;
  const std::lock_guard lock(process()->mutex);
  for (core* const each : process()->runtimes) all.push_back(handle<core>::share(each));
  return all;
}

bool exiting() noexcept { return exit_begun || called_from_exit(); }

void watch_exit(core& runtime) {
  watch_main_thread();
  // The drivers have just registered their own handlers, so ours will run before theirs.
  if (runtime.has_devices()) add_exit_handler(final_exit_stage);
  const std::lock_guard lock(process()->mutex);
  process()->runtimes.push_back(&runtime);
}

void watch_exit_before_drivers() noexcept {
  // They start once, perhaps after `add_exit_handler` has reached its limit.
  [[maybe_unused]] static const bool added = (call_at_exit(final_exit_stage), true);
}

void forget_at_exit(core& runtime) noexcept {
  const std::lock_guard lock(process()->mutex);
  std::erase(process()->runtimes, &runtime);
}

void watch_exit_again() noexcept {
  std::exchange(this_thread.is_past_exit, false) ? call_at_exit(final_exit_stage)
                                                 : add_exit_handler(early_exit_stage);
}

} // namespace quiesce::detail

namespace quiesce {

runtime& default_runtime() {
  detail::process_state& state = *detail::process();
  if (runtime* const shared = state.shared.load(std::memory_order_acquire)) return *shared;
  const std::lock_guard lock(state.default_mutex);
  if (!state.shared) state.shared = new runtime;
  return *state.shared;
}

} // namespace quiesce
