// The calling task works through the loop itself, and submits helpers that join in if a core is
// free. It waits only for the helpers that have joined.
#include <quiesce/parallel_for.hpp>

#include "runtime/graph_edit.hpp"
#include "wait/wait.hpp"

#include <quiesce/error.hpp>

#include <fmt/core.h>

namespace quiesce::detail {
namespace {

class loop {
public:
  loop(std::size_t count, std::size_t grain, std::size_t helpers, loop_body body,
       const void* closure)
      : count_(count), grain_(grain), body_(body), closure_(closure), taken_(helpers) {}

  /// True for the first caller only: the helper, which then joins, or the task, which dismisses it.
  bool take(std::size_t helper) noexcept { return !taken_[helper].exchange(true); }

  void work() noexcept {
    // Ranges shrink towards the end, so that the cores finish together.
    const std::size_t shares = 4 * (taken_.size() + 1);
    try {
      for (std::size_t begin = next_.load(); begin < count_; begin = next_.load()) {
        const std::size_t left = count_ - begin;
        const std::size_t end = begin + std::min(left, std::max(grain_, left / shares));
        if (next_.compare_exchange_strong(begin, end)) body_(closure_, begin, end);
      }
    } catch (...) {
      next_ = count_;
      if (!failed_.exchange(true)) error = std::current_exception();
    }
  }

  /// To be read once every helper has been dismissed or has ended.
  std::exception_ptr error;

private:
  const std::size_t count_;
  const std::size_t grain_;
  const loop_body body_;
  const void* const closure_;
  std::vector<std::atomic<bool>> taken_;
  std::atomic<bool> failed_{false};
  alignas(cache_line) std::atomic<std::size_t> next_{0};
};

} // namespace

void run_loop(std::size_t count, std::size_t grain, loop_body body, const void* closure,
              location where) {
  const node* const task = this_thread.current_task();
  if (!task || task->kind != node_kind::task) {
    throw usage_error(fmt::format(
        "the parallel_for at {} is not inside a task; put it in a task's body", describe(where)));
  }
  if (count == 0) return;
  core& owner = *task->owner;
  grain = std::max<std::size_t>(grain, 1);
  const std::size_t helpers =
      std::min(static_cast<std::size_t>(owner.config.threads) - 1, (count - 1) / grain);
  if (helpers == 0) return body(closure, 0, count);

  const auto shared = std::make_shared<loop>(count, grain, helpers, body, closure);
  // A repeatable schedule has the same ranges, on one thread.
  std::vector<handle<node>> submitted(owner.config.schedule ? 0 : helpers);
  [&]() noexcept {
    graph_edit edit(owner);
    for (std::size_t i = 0; i < submitted.size(); ++i) {
      submitted[i] = make_chore(owner, task->name(), 0, where, [state = shared, i] {
        if (state->take(i)) state->work();
      });
      submitted[i]->priority = task->priority;
      link_chore(edit, *submitted[i], true);
    }
  }();
  shared->work();
  for (std::size_t i = 0; i < submitted.size(); ++i) {
    if (shared->take(i)) submitted[i] = {};
  }
  for (const handle<node>& helper : submitted) {
    // A helper uses this stack. If it is part of a deadlock, a wait inside the loop's body is told.
    if (helper)
      wait({.target = *helper, .call = "parallel_for", .where = where, .never_yields = true});
  }
  if (shared->error) std::rethrow_exception(std::exchange(shared->error, nullptr));
}

} // namespace quiesce::detail
