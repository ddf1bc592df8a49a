#include "engine/wait/exit_wait.hpp"

#include "base/threads/thread_id.hpp"
#include "base/threads/thread_set.hpp"
#include "engine/graph/view_state.hpp"
#include "engine/wait/exit_deadline.hpp"
#include "engine/wait/inspect.hpp"
#include "engine/wait/live_runtimes.hpp"
#include "engine/wait/scope_wait.hpp"
#include "engine/wait/stall.hpp"
#include "engine/wait/wait.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

namespace quiesce::detail {
namespace {

using namespace std::chrono_literals;

struct patience {
  /// Whether running tasks are waited for however long they take.
  bool (*for_running)() noexcept;
  /// An idle process gets a stall period too, since another thread may set it going.
  bool for_idle;
  /// What it throws ends the wait.
  const std::function<void()>* check = nullptr;
};

enum class outlook : std::uint8_t { unknown, success, failure };

constinit std::atomic<pid_t> exiting_thread{0};
constinit std::atomic<int> exit_guards{0};
constinit std::atomic<outlook> exit_outlook{outlook::unknown};
/// The status to end with in place of 0, and whether it has been put there.
constinit std::atomic<int> replacement{0};
constinit std::atomic<bool> is_replaced{false};
/// The last that a handler on the exiting thread has been told.
constinit std::atomic<int> status_seen{0};

/// The parent of a process sees only the low byte.
constexpr bool is_success(int status) noexcept { return (status & 0xff) == 0; }

/// A destructor can run before any handler of ours has seen the status: that of a thread-local on
/// the main thread, or that of a new global when another thread exits, as one does to give up.
bool exit_succeeds() noexcept {
  return exit_outlook == outlook::unknown ? kernel_thread_id() == getpid()
                                          : exit_outlook == outlook::success;
}

/// An `exit` inside a handler goes on with the remaining ones and flushes the streams, with the new
/// status.
void replace_success(int status, void* /*unused*/) {
  enter_exit(status);
  if (is_success(status) && replacement != 0 && !is_replaced.exchange(true)) std::exit(replacement);
}

/// Whether `target` depends on a task that this thread is running, or on a view on its stack.
bool holds_back(const node& target) {
  std::vector<handle<node>> held;
  for (const frame* each = this_thread.frames; each; each = each->outer) {
    held.push_back(handle<node>::share(each->task()));
  }
  for (const handle<context>& runtime : live_runtimes()) {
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

/// Work that is ready, and has no thread to run it, does not count. Nor does abandoned work.
bool anything_runs() {
  return briefly_blocked_tasks > 0 ||
         std::ranges::any_of(live_runtimes(), [](const handle<context>& each) {
           if (each->abandoned || each->idle()) return false;
           return each->busy_threads() > 0 || !threads_are_refused();
         });
}

double period_of(const context& runtime) {
  return runtime.config.stall > 0 ? runtime.config.stall : 30;
}

int failing_status() noexcept { return is_success(status_seen) ? replacement : status_seen; }

bool wait_while_moving(context& runtime, node& target, const patience& how) {
  // One period without progress is all that it gets, however many stages and destructors ask.
  const double period = period_of(runtime);
  const blocking_scope blocked;
  const double start = coarse_now();
  double report_after = period;
  for (int idle_looks = 0; idle_looks < 2 && !runtime.abandoned;) {
    const optional_deadline soon = deadline_after(coarse_now() - start < 1 ? 5ms : 50ms);
    if (wait({.target = target, .call = "exit", .where = {}, .deadline = soon, .quiet = true}) ==
        wait_end::reached) {
      runtime.exit_progress = {};
      return true;
    }
    if (how.check) (*how.check)();
    const bool runs = anything_runs();
    const std::uint64_t count = runtime.retired() + runtime.submitted + 1;
    const double now = coarse_now();
    if (count != runtime.exit_progress.count || (runs && how.for_running())) {
      runtime.exit_progress = {count, now};
      idle_looks = 0;
      if (runtime.config.stall > 0 && now - start >= report_after) {
        report_after *= 2;
        runtime.report(fmt::format("quiesce: stall: exit has waited {:.1f} s for tasks that are "
                                   "still running, and goes on waiting.\n{}",
                                   now - start, explain_wait(runtime, target)));
      }
    } else if (now - runtime.exit_progress.since >= period) {
      break;
    } else if (!how.for_idle) {
      idle_looks = runs ? 0 : idle_looks + 1;
    }
  }
  return reached(target);
}

void abandon(context& runtime, node& target) noexcept {
  if (runtime.abandoned.exchange(true)) return;
  retain(&runtime);
  fail_exit();
  if (runtime.has_devices()) set_exit_deadline(period_of(runtime), failing_status);
  runtime.report(fmt::format("quiesce: the process is exiting, and abandons work that has not "
                             "finished.\n{}",
                             explain_wait(runtime, target)));
}

} // namespace

void enter_exit(int status) noexcept {
  pid_t first = 0;
  const bool is_first = exiting_thread.compare_exchange_strong(first, kernel_thread_id()) ||
                        first == kernel_thread_id();
  if (!is_success(status) && !is_replaced) {
    exit_outlook = outlook::failure;
  } else if (outlook unknown = outlook::unknown; is_first) {
    exit_outlook.compare_exchange_strong(unknown, outlook::success);
  }
  if (is_first) return void(status_seen = status);
  if (!is_success(status)) replacement = status;
  on_exit(replace_success, nullptr);
  const blocking_scope blocked;
  // The first may go on to join this thread, so it gets only a while once its waits are over.
  for (int naps = 0; naps < 100; naps = exit_guards > 0 ? 0 : naps + 1) {
    std::this_thread::sleep_for(50ms);
  }
  exiting_thread = kernel_thread_id();
}

exit_guard::~exit_guard() { --exit_guards; }

exit_guard::exit_guard() noexcept {
  ++exit_guards;
  pid_t none = 0;
  exiting_thread.compare_exchange_strong(none, kernel_thread_id());
  on_exit(replace_success, nullptr);
}

void forget_exit() noexcept {
  exiting_thread = 0;
  exit_guards = 0;
  exit_outlook = outlook::unknown;
  replacement = 0;
  is_replaced = false;
  status_seen = 0;
  set_exit_deadline(0, nullptr);
}

// The handler runs as soon as the current one has returned.
void fail_exit(int status) noexcept {
  if (int none = 0; replacement.compare_exchange_strong(none, status))
    on_exit(replace_success, nullptr);
}

void wait_before_destructors(context& runtime, node& target) noexcept {
  const exit_guard guard;
  wait_while_moving(runtime, target, {.for_running = exit_succeeds, .for_idle = false});
}

bool leaves_exit_to_ranks(context& runtime) {
  if (!runtime.in_cluster() || runtime.abandoned || !exit_succeeds() || this_thread.frames)
    return false;
  return std::ranges::none_of(runtime.activities(), [](const activity& each) {
    return each.subject->kind == node_kind::view || each.subject->kind == node_kind::promise;
  });
}

bool wait_at_exit(context& runtime, node& target) noexcept {
  const exit_guard guard;
  // What this thread holds will never be let go, so once all else is done there is no more to wait
  // for.
  if (wait_while_moving(runtime, target, {exit_succeeds, !holds_back(target)})) return true;
  abandon(runtime, target);
  return false;
}

int finish_or_abandon(context& runtime, int status, bool waits) {
  if (!is_success(status)) fail_exit(status);
  if (const handle<node> fence = close_fence(*runtime.tasks); fence && !reached(*fence)) {
    const auto always = []() noexcept { return true; };
    const auto never = []() noexcept { return false; };
    const patience how{is_success(status) ? +always : +never, !holds_back(*fence),
                       this_thread.interrupt_check};
    if (!waits || !wait_while_moving(runtime, *fence, how)) abandon(runtime, *fence);
  }
  return runtime.abandoned && is_success(status) ? EXIT_FAILURE : status;
}

} // namespace quiesce::detail
