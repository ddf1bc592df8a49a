#include "engine/api/unloading.hpp"

#include "base/process/exit_flag.hpp"
#include "engine/graph/plugin_errors.hpp"
#include "engine/wait/live_runtimes.hpp"
#include "engine/wait/scope_wait.hpp"

#include <quiesce/runtime.hpp>

namespace quiesce::detail {
namespace {

struct unpinned_task {
  const void* code;
  event task;
  unpinned_task* next;
};

/// A stack without a lock, which a fork could leave taken.
constinit std::atomic<unpinned_task*> unpinned_tasks{nullptr};

void wait_for_unloading(node& target, location where) noexcept {
  if (inherited_pending(target)) return;
  wait({.target = target,
        .call = "dlclose, for the work",
        .where = where,
        .in_destructor = true,
        .may_defer = true});
}

/// Returns whether the plug-in had any. Their children may have been added meanwhile.
bool finish_unpinned_tasks(address_range plugin) noexcept {
  bool found = false;
  for (unpinned_task* next = unpinned_tasks.exchange(nullptr); next;) {
    const std::unique_ptr<unpinned_task> each(next);
    next = each->next;
    if (plugin.contains(each->code)) {
      found = true;
      node* const task = internals::state(each->task).get();
      if (task) wait_for_unloading(*task, task->where());
    } else if (each->task.status() == status::pending && !is_pinned(each->code)) {
      finish_before_unloading(each->code, each->task);
    }
  }
  return found;
}

} // namespace

void finish_before_unloading(const void* code, event task) {
  auto* const added = new unpinned_task{code, std::move(task), unpinned_tasks.load()};
  while (!unpinned_tasks.compare_exchange_weak(added->next, added)) {
  }
}

} // namespace quiesce::detail

namespace quiesce {

bool keep_loaded(runtime& owner, const void* code, const event& task) {
  if (detail::internals::state(owner)->keep_loaded(code)) return true;
  detail::finish_before_unloading(code, task);
  return false;
}

void before_unloading(const void* address) noexcept {
  using namespace detail;
  if (is_pinned(address) || exiting()) return;
  const address_range plugin = plugin_holding(address);
  if (plugin.empty()) return;
  // It may have leaked a runtime, or handed one to its host.
  for (const handle<context>& runtime : live_runtimes()) {
    if (runtime->plugin != plugin || runtime->lost_its_plugin) continue;
    if (const handle<node> fence = close_fence(*runtime->tasks))
      wait_for_unloading(*fence, runtime->made_at);
    runtime->lost_its_plugin = true;
  }
  while (finish_unpinned_tasks(plugin)) {
  }
  outlive_plugin(plugin);
}

} // namespace quiesce
