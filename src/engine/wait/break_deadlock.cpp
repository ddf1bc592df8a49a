// What a destructor does about a deadlock. All that comes after what the thread holds is stuck for
// as long as this runs, so nobody else is moving those nodes along.
#include "engine/graph/context.hpp"
#include "engine/graph/dispatch.hpp"
#include "engine/graph/view_state.hpp"
#include "engine/wait/deadlock.hpp"
#include "engine/wait/inspect.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>

namespace quiesce::detail {
namespace {

/// The tasks and host views that cannot start before `held` ends.
std::vector<handle<node>> stuck_behind(const handle<node>& held) {
  std::vector<handle<node>> behind = nodes_behind({held});
  std::erase_if(behind, [](const handle<node>& each) {
    const bool ends_loan = each->kind == node_kind::view && each->always;
    return ends_loan || each->kind == node_kind::fence || each->kind == node_kind::sync;
  });
  return behind;
}

void cancel(node& stuck, const handle<failure>& cause) noexcept {
  const std::lock_guard lock(stuck.lock);
  if (stuck.abandoned) return;
  stuck.cause = cause;
  stuck.abandoned = true;
}

/// Makes `target`, a group's fence or the end of a loan, stop waiting for a task that will be
/// cancelled. False if it was not waiting for it directly.
bool detach(node& stuck, const node& target, failure& cause, ready_list& ready) {
  if (stuck.kind != node_kind::task) return false;
  const std::lock_guard lock(stuck.lock);
  if (target.kind == node_kind::fence) {
    if (!stuck.group_fence || &scope_of(*stuck.group_fence) != &scope_of(target)) return false;
    count_down(*std::exchange(stuck.group_fence, nullptr), ready);
    return true;
  }
  if (target.kind != node_kind::view) return false;
  datum* const loan = &origin_of(*target.uses().front().target);
  bool found = false;
  for (edge& use : stuck.uses()) {
    if (&origin_of(*use.target) != loan) continue;
    found = found || !use.unqueued;
    cause.kept = handle<datum>::share(loan);
    withdraw(use, stuck.owner->has_devices(), ready);
    use.target = loan; // An alias may go before the task does.
  }
  return found;
}

} // namespace

bool break_deadlock(context& owner, const wait_request& request, const deadlock_verdict& verdict) {
  const bool at_view = verdict.held->kind == node_kind::view;
  if (!at_view && request.may_defer) return false;

  const handle<failure> cause =
      make_failure(std::make_exception_ptr(deadlock_error(verdict.explanation)), {});
  cause->seen = true;
  ready_list ready;
  std::size_t cancelled = 0;
  for (const handle<node>& stuck : stuck_behind(verdict.held)) {
    if (!at_view && !detach(*stuck, request.target, *cause, ready)) continue;
    cancel(*stuck, cause);
    ++cancelled;
  }
  const bool broken = at_view || cancelled > 0;
  owner.report(fmt::format(
      "quiesce: {}\nA destructor cannot throw, so {}.\n", verdict.explanation,
      !broken ? "it does not wait"
              : fmt::format("{}the tasks in its way are cancelled ({} in all)",
                            at_view ? "the view stops holding its data, and " : "", cancelled)));
  if (at_view) close_view(*verdict.held, status::done);
  dispatch(ready);
  return broken;
}

} // namespace quiesce::detail
