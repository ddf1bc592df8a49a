#include "runtime/process.hpp"

#include "device/device_set.hpp"
#include "runtime/core.hpp"
#include "runtime/view.hpp"
#include "runtime/waits.hpp"
#include "wait/inspect.hpp"
#include "wait/stall.hpp"
#include "wait/wait.hpp"

#include <quiesce/error.hpp>
#include <quiesce/runtime.hpp>

#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>
#include <unwind.h>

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

/// Whether `target` depends on a task that this thread is running, or on a view on its stack.
bool holds_back(const node& target) {
  std::vector<handle<node>> held;
  for (const frame* each = this_thread.frames; each; each = each->outer) {
    held.push_back(handle<node>::share(each->task));
  }
  for (const handle<core>& runtime : live_runtimes()) {
    for (handle<node>& view : runtime->host_views()) {
      const auto is_here = [](const void* copy) { return used_stack().contains(copy); };
      if (std::ranges::any_of(state_of(*view).holders.addresses(), is_here)) {
        held.push_back(std::move(view));
      }
    }
  }
  const std::vector<handle<node>> behind = nodes_behind(std::move(held));
  return std::ranges::find(behind, &target, &handle<node>::get) != behind.end();
}

bool process_is_idle() {
  return briefly_blocked_tasks == 0 &&
         std::ranges::all_of(live_runtimes(),
                             [](const handle<core>& each) { return each->idle(); });
}

/// Waits while the runtime makes progress. Unless `patient`, an idle process is given up at once.
bool wait_while_moving(core& runtime, node& target, bool patient) {
  // One period without progress is all that it gets, however many stages and destructors ask.
  const double period = runtime.config.stall > 0 ? runtime.config.stall : 30;
  const blocking_scope blocked;
  const double start = coarse_now();
  bool told = false;
  for (int idle_looks = 0; idle_looks < 2 && !runtime.abandoned;) {
    const optional_deadline soon = deadline_after(std::chrono::milliseconds(5));
    if (wait({.target = target, .call = "exit", .where = {}, .deadline = soon, .quiet = true}) ==
        wait_end::reached) {
      runtime.exit_progress = {};
      return true;
    }
    const std::uint64_t count = runtime.workers.retired() + runtime.submitted + 1;
    if (count != runtime.exit_progress.count) {
      runtime.exit_progress = {count, coarse_now()};
      idle_looks = 0;
      if (runtime.config.stall > 0 && coarse_now() - start >= period &&
          !std::exchange(told, true)) {
        runtime.report(
            fmt::format("quiesce: exit has waited {:.0f} s for tasks that keep running, and "
                        "goes on waiting.\n{}",
                        coarse_now() - start, explain_wait(runtime, target)));
      }
    } else if (coarse_now() - runtime.exit_progress.since >= period) {
      break;
    } else if (!patient) {
      idle_looks = process_is_idle() ? idle_looks + 1 : 0;
    }
  }
  return false;
}

/// A destructor may be the first to run when a thread other than the main one calls `exit`, and the
/// C library does not say that it has. The call stack does.
bool called_from_exit() noexcept {
  bool found = false;
  _Unwind_Backtrace(
      [](_Unwind_Context* caller, void* result) {
        const bool is_exit =
            _Unwind_GetRegionStart(caller) == reinterpret_cast<std::uintptr_t>(&std::exit);
        *static_cast<bool*>(result) = is_exit;
        return is_exit ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &found);
  return found;
}

void early_exit_stage() {
  exit_begun = true;
  for (const handle<core>& runtime : live_runtimes()) {
    if (const handle<node> fence = close_fence(*runtime->tasks)) {
      wait_while_moving(*runtime, *fence, false);
    }
  }
}

void final_exit_stage() {
  exit_begun = true;
  for (const handle<core>& runtime : live_runtimes()) {
    const handle<node> fence = close_fence(*runtime->tasks);
    // The workers stay, asleep, for the destructors of globals that still have tasks to submit.
    runtime->close(!fence || wait_at_exit(*runtime, *fence), true);
    runtime->workers.note_exit();
  }
}

/// `exit` destroys the calling thread's thread-locals before it runs any handler. On the main
/// thread that puts the early stage ahead of libraries that register theirs at any later time.
void watch_main_thread() {
  struct sentinel {
    ~sentinel() {
      if (gettid() == getpid()) early_exit_stage();
    }
  };
  if (gettid() == getpid()) {
    [[maybe_unused]] thread_local const sentinel last_words;
  }
}

/// Handlers cannot be taken back, so a program that makes runtimes without end stops adding them.
void add_exit_handler(void (*stage)()) noexcept {
  static constinit std::atomic<std::uint64_t> added{0};
  if (added++ < 256) std::atexit(stage);
}

void start_child() {
  ++fork_generation;
  process() = new process_state{process()};
  forget_waiters();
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

void watch_exit_before_drivers() noexcept { add_exit_handler(final_exit_stage); }

void forget_at_exit(core& runtime) noexcept {
  const std::lock_guard lock(process()->mutex);
  std::erase(process()->runtimes, &runtime);
}

void watch_exit_again() noexcept { add_exit_handler(early_exit_stage); }

bool wait_at_exit(core& runtime, node& target) noexcept {
  // What this thread holds will never be let go, so once all else is done there is no more to wait
  // for.
  const bool hopeless = holds_back(target);
  if (wait_while_moving(runtime, target, !hopeless)) return true;
  if (!runtime.abandoned.exchange(true)) {
    retain(&runtime);
    runtime.report(
        fmt::format("quiesce: the process is exiting, and abandons work that cannot finish, or "
                    "has stopped moving.\n{}",
                    explain_wait(runtime, target)));
  }
  return false;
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
