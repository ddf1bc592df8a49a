#include "wait/registry.hpp"

#include "runtime/core.hpp"
#include "runtime/view.hpp"

#include <algorithm>

namespace quiesce::detail {
namespace {

wait_registry*& current_registry() {
  static wait_registry* instance = new wait_registry; // Never destroyed: globals wait at exit.
  return instance;
}

} // namespace

wait_registry& registry() { return *current_registry(); }

void forget_waiters() {
  auto* const fresh = new wait_registry;
  fresh->inherited = std::exchange(current_registry(), fresh);
}

std::optional<std::uint64_t> waiter_of(const thread_state* thread, const core& runtime) {
  const std::lock_guard lock(registry().mutex);
  for (const auto& [id, each] : registry().by_id) {
    if (each->state == thread && each->owner.get() == &runtime) return id;
  }
  return std::nullopt;
}

void interrupt_wait(std::uint64_t id, const std::string& explanation) {
  const std::lock_guard lock(registry().mutex);
  const auto found = registry().by_id.find(id);
  if (found == registry().by_id.end()) return;
  waiter& blocked = *found->second;
  if (blocked.sentence || blocked.request.in_destructor || blocked.request.never_yields) return;
  blocked.sentence = {explanation, {}};
  blocked.wake_up.notify_one();
}

std::vector<blocked_thread> blocked_threads() {
  std::vector<handle<node>> views;
  std::vector<blocked_thread> all;
  const std::vector<handle<core>> runtimes = live_runtimes();
  const std::lock_guard lock(registry().mutex);
  // Under the lock, so that a view which is on a waiter's stack stays there.
  std::multimap<std::uintptr_t, node*> by_address;
  for (const handle<core>& runtime : runtimes) {
    for (handle<node>& view : runtime->host_views()) {
      by_address.emplace(reinterpret_cast<std::uintptr_t>(state_of(*view).holder.load()),
                         view.get());
      views.push_back(std::move(view));
    }
  }
  for (const auto& [id, each] : registry().by_id) {
    const wait_request& request = each->request;
    if (reached(request.target) || each->sentence) continue;
    all.push_back({id,
                   handle<node>::share(&request.target),
                   each->owner,
                   each->thread,
                   each->state,
                   request.call,
                   request.where,
                   each->since,
                   request.deadline.has_value(),
                   request.in_destructor || request.ends_cluster,
                   request.may_defer,
                   request.never_yields,
                   {}});
    auto& holdings = all.back().holdings;
    for (const frame* task = each->frames; task; task = task->outer) {
      holdings.push_back(handle<node>::share(task->task));
    }
    for (auto view = by_address.lower_bound(each->stack.low);
         view != by_address.end() && view->first < each->stack.high; ++view) {
      holdings.push_back(handle<node>::share(view->second));
    }
  }
  return all;
}

} // namespace quiesce::detail
