#include "engine/submit/view.hpp"

#include "engine/graph/arguments.hpp"
#include "engine/graph/datum_storage.hpp"
#include "engine/submit/nested_tasks.hpp"
#include "engine/submit/sync_node.hpp"
#include "engine/submit/uses.hpp"
#include "engine/wait/wait.hpp"

#include <quiesce/error.hpp>
#include <quiesce/runtime.hpp>

#include <fmt/format.h>

#include <mutex>

namespace quiesce::detail {
namespace {

enum class obstacle : std::uint8_t { none, leaving, pending };

/// What a view would wait for. A use leaves its queue a moment after its event has ended.
obstacle obstacle_to(const node& view) noexcept {
  obstacle found = obstacle::none;
  for (const edge& use : view.uses()) {
    const std::lock_guard lock(use.target->queue.lock);
    for (const edge* earlier = use.target->queue.first(); earlier; earlier = earlier->later()) {
      if (!conflict(use.how, earlier->how)) continue;
      if (!earlier->owner().ended()) return obstacle::pending;
      found = obstacle::leaving;
    }
  }
  return found;
}

/// A view that was ready at once and that has not been dispatched; or null.
handle<node> link_if_free(context& owner, use what, location where) {
  for (;; std::this_thread::yield()) {
    graph_edit edit(owner);
    handle<node> view = make_view(edit, what, "host view", false, where);
    const obstacle found = obstacle_to(*view);
    if (found == obstacle::leaving) continue;
    if (found == obstacle::pending) return {};
    const ready_list others = edit.ready;
    edit.ready = {};
    edit.link(*view);
    edit.ready = others;
    return view;
  }
}

/// Ends a view that nobody waits for any more. False if it is ready after all.
bool give_up(node& view) noexcept {
  ready_list ready;
  {
    const std::lock_guard lock(view.lock);
    if (!withdraw_unless_ready(view, view.owner->has_devices(), ready)) return false;
  }
  end_access(view, status::cancelled, ready);
  dispatch(ready);
  return true;
}

/// Ends a view whose wait was interrupted. If it is ready, only a copy is still to wait for.
void drop_interrupted(const wait_request& request) {
  if (inherited_pending(request.target) || give_up(request.target)) return;
  wait_request rest = request;
  rest.never_yields = true;
  wait(rest);
  if (!request.target.ended()) close_view(request.target, status::cancelled);
}

void open_on_host(node& view) {
  if (view.cause) view.cause->deliver();
  if (failure* const inherited = inherited_failure(view)) inherited->deliver();
  const buffer storage = state_of(view).storage = host_argument(view);
  if (view.owner->config.check && view.uses().front().how == mode::write) fill_stale(storage);
}

/// Makes a granted view usable; or ends it, and throws the error that the program gets instead.
void open_view(node& view) {
  try {
    view.path == route::lent ? runtime_of(view).devices->hand_over(view) : open_on_host(view);
    retain(state_of(view).shown = view.uses().front().target->whole);
  } catch (...) {
    close_view(view, status::cancelled);
    throw;
  }
}

/// For a view that `link_if_free` gave, and whose data is in place.
void open_granted(node& view) {
  state_of(view).granted = true;
  open_view(view);
  const std::lock_guard lock(view.owner->submission);
  note_writes(view);
}

/// For the calls that are not collective.
void check_own(const context& owner, use what, const char* user, location where) {
  check_handle(owner, what, user, where);
  if (!owner.is_elsewhere(*what.target->whole)) return;
  throw usage_error(fmt::format("the {} at {} is not collective, and names {}, which rank {} owns",
                                user, describe(where), describe(*what.target),
                                what.target->whole->rank));
}

handle<node> acquire(context& owner, use what, const device& place, void* stream, const char* call,
                     location where) {
  check_device(owner, place);
  check_own(owner, what, "acquire", where);
  const bool on_host = place.index == host_memory_node;
  // A wrong stream has to be refused now: a view that fails later poisons what it writes.
  if (!on_host) runtime_of(owner).devices->mark_foreign(place.index, stream);
  // The program is about to fill in what may be its next temporary.
  const datum& whole = *what.target->whole;
  if (what.how == mode::write && may_be_temporary(whole) && !whole.host.load())
    runtime_of(owner).run_ahead.catch_up();
  handle<node> view;
  {
    nested_tasks::translation translated;
    graph_edit edit(owner);
    // A parent looks at its children's results among them, and not behind itself.
    nested_tasks* const children = on_host ? nested_tasks::current() : nullptr;
    if (children && children->has_aliases_of(*what.target->whole) &&
        !children->would_overtake(*what.target->whole) &&
        children->held().compare({&what, 1}).takes_place()) {
      children->translate(edit, {&what, 1}, translated);
      what = translated.accesses.front();
    }
    view = make_view(edit, what, on_host ? "host view" : "device view", false, where);
    if (!on_host) pin_to(*view, place);
    state_of(*view).stream = stream;
    note_writes(*view);
    edit.link(*view);
  }
  await_grant({.target = *view, .call = call, .where = where});
  if (view->ended()) view->cause->deliver(); // Its device failed, or a deadlock was broken.
  open_view(*view);
  return view;
}

} // namespace

handle<node> make_access_node(context& owner, node_kind kind, std::string_view name,
                              std::size_t uses, location where, std::size_t afters) {
  auto result = handle<node>::adopt(make_node(owner, kind,
                                              {.uses = uses,
                                               .afters = afters,
                                               .payload_size = sizeof(view_state),
                                               .payload_alignment = alignof(view_state),
                                               .name = name},
                                              where));
  ::new (result->payload()) view_state;
  return result;
}

void end_access(node& subject, status outcome, ready_list& ready) noexcept {
  node* const fence = subject.fence;
  end(subject, outcome, subject.owner->has_devices(), ready);
  release(&subject);
  if (fence) count_down(*fence, ready);
}

handle<node> make_view(graph_edit& edit, use what, const char* name, bool ends_loan,
                       location where) {
  for (std::size_t uses = guess_uses(what);;) {
    handle<node> view = make_access_node(edit.owner, node_kind::view, name, uses, where);
    view->always = ends_loan;
    uses = bind_uses(edit, *view, {&what, 1});
    if (uses == view->use_count) return view;
  }
}

bool defer(node& view) {
  graph_edit edit(*view.owner);
  const std::lock_guard lock(view.lock);
  if (state_of(view).begun) return false;
  edit.count(view, nullptr, false);
  view.abandoned = true;
  return true;
}

bool await_grant(wait_request request) {
  request.reclaims = false;
  for (;;) {
    try {
      const wait_end end = wait(request);
      if (end == wait_end::reached) break;
      if (end == wait_end::abandoned || defer(request.target)) return false;
    } catch (const deadlock_error&) {
      if (give_up(request.target)) throw;
    } catch (...) {
      drop_interrupted(request);
      throw;
    }
  }
  try {
    if (nested_tasks* const children = nested_tasks::current()) children->reclaim(request);
  } catch (...) {
    if (!request.target.ended()) close_view(request.target, status::cancelled);
    throw;
  }
  return true;
}

bool begin_view(node& view, ready_list& ready) noexcept {
  {
    const std::lock_guard lock(view.lock);
    state_of(view).begun = true;
    if (!view.abandoned || view.always) return true;
  }
  end_access(view, status::cancelled, ready);
  return false;
}

void grant_view(node& view, ready_list& ready) noexcept {
  if (view.abandoned) return end_access(view, status::done, ready); // The deferred end of a loan.
  mark_granted(view);
}

handle<node> acquire_here(context& owner, use what, location where) {
  return acquire(owner, what, runtime_of(owner).device_list.cpu(), nullptr, "runtime::acquire",
                 where);
}

handle<node> acquire_on(context& owner, use what, const device& place, void* stream,
                        location where) {
  check_not_recording("cuda::acquire", where);
  if (place.kind == device_kind::cpu)
    refuse("a view for a stream needs that stream's GPU, not the CPU");
  return acquire(owner, what, place, stream, "cuda::acquire", where);
}

handle<node> try_acquire_here(context& owner, use what, location where) {
  check_own(owner, what, "try_acquire", where);
  handle<node> view = link_if_free(owner, what, where);
  if (!view) return {};
  host_pager* const pager = runtime_of(owner).pager.get();
  if ((needs_fetch(*view) && !runtime_of(owner).devices->fetch_to_host(*view, false)) ||
      (pager && !will_not_run(*view) && !pager->admit(*view, false))) {
    close_view(*view, status::cancelled);
    return {};
  }
  open_granted(*view);
  return view;
}

handle<node> acquire_if_idle(context& owner, use what, location where) {
  check_own(owner, what, "idle_address", where);
  handle<node> view = link_if_free(owner, what, where);
  if (!view) return {};
  if (will_not_run(*view) || needs_fetch(*view)) {
    close_view(*view, status::cancelled);
    return {};
  }
  open_granted(*view);
  return view;
}

} // namespace quiesce::detail
