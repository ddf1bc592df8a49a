#include "runtime/view.hpp"

#include "device/device_set.hpp"
#include "runtime/access_check.hpp"
#include "runtime/core.hpp"
#include "runtime/data.hpp"
#include "runtime/lifecycle.hpp"
#include "wait/wait.hpp"

#include <quiesce/error.hpp>
#include <quiesce/runtime.hpp>

#include <mutex>

namespace quiesce::detail {
namespace {

datum& target_of(const node& view) noexcept { return *view.uses().front().target; }

void end_view(node& view, status outcome, ready_list& ready) noexcept {
  node* const fence = view.fence;
  end(view, outcome, view.owner->has_devices(), ready);
  release(&view);
  if (fence) count_down(*fence, ready);
}

handle<node> make_view(use what, const char* name, bool always, location where) {
  auto view = handle<node>::adopt(make_node(*what.target->owner, node_kind::view,
                                            {.uses = 1,
                                             .payload_size = sizeof(view_state),
                                             .payload_alignment = alignof(view_state),
                                             .name = name},
                                            where));
  ::new (view->payload()) view_state;
  view->always = always;
  view->uses().front().target = what.target;
  view->uses().front().how = what.how;
  return view;
}

/// Needs the submission lock.
void link_view(node& view, ready_list& ready) noexcept {
  view.sequence = ++view.owner->last_sequence;
  retain(&view);
  link(view, view.owner->has_devices(), ready);
}

handle<node> submit_view(use what, const char* name, bool always, location where) {
  core& owner = *what.target->owner;
  handle<node> view = make_view(what, name, always, where);
  ready_list ready;
  {
    std::unique_lock lock(owner.submission);
    if (!always) check_uses(*view, lock);
    what.target->written = what.target->written || writes(what.how);
    link_view(*view, ready);
  }
  dispatch_submitted(ready, owner);
  return view;
}

enum class obstacle : std::uint8_t { none, leaving, pending };

/// What a new use would wait for. A use leaves its queue a moment after its event has ended.
obstacle obstacle_to(use what) noexcept {
  const std::lock_guard lock(what.target->queue.lock);
  obstacle found = obstacle::none;
  for (const edge* earlier = what.target->queue.first(); earlier; earlier = earlier->later()) {
    if (!writes(what.how) && !writes(earlier->how)) continue;
    if (!earlier->owner().ended()) return obstacle::pending;
    found = obstacle::leaving;
  }
  return found;
}

/// Links the view only if its turn comes at once.
bool link_if_free(node& view, use what) {
  for (;; std::this_thread::yield()) {
    std::unique_lock lock(view.owner->submission);
    check_uses(view, lock);
    const obstacle found = obstacle_to(what);
    if (found == obstacle::leaving) continue;
    ready_list ready;
    if (found == obstacle::none) link_view(view, ready);
    return found == obstacle::none;
  }
}

/// Ends a view that nobody waits for any more. False if its turn has come after all.
bool give_up(node& view) noexcept {
  ready_list ready;
  {
    const std::lock_guard lock(view.lock);
    if (!withdraw_unless_granted(view.uses().front(), view.owner->has_devices(), ready))
      return false;
  }
  end_view(view, status::cancelled, ready);
  dispatch(ready);
  return true;
}

/// Leaves a view to end its loan by itself, and has the runtime's waits cover that as they would a
/// child of the calling task. False if its turn has come after all.
bool defer(node& view) {
  core& owner = *view.owner;
  const node* const parent = this_thread.current_task();
  const bool is_child = parent && parent->owner == &owner;
  const std::lock_guard submission(owner.submission);
  if (!is_child) owner.tasks->prepare();
  const std::lock_guard lock(view.lock);
  if (state_of(view).begun) return false;
  if (is_child) ++parent->fence->pending;
  view.fence = is_child ? parent->fence : owner.tasks->enter();
  view.abandoned = true;
  return true;
}

/// Returns false if the view was left to end a loan by itself.
bool await_grant(const wait_request& request) {
  for (;;) {
    try {
      const wait_end end = wait(request);
      if (end == wait_end::reached) return true;
      if (end == wait_end::abandoned || defer(request.target)) return false;
    } catch (const deadlock_error&) {
      if (give_up(request.target)) throw;
    }
  }
}

/// Makes a granted view usable; or ends it, and throws the error that the program gets instead.
void open_view(node& view) {
  datum& target = target_of(view);
  try {
    if (view.cause) view.cause->deliver();
    if (failure* const inherited = inherited_failure(view)) inherited->deliver();
    const buffer storage = host_buffer(target);
    if (target.owner->config.check && view.uses().front().how == mode::write) {
      fill_stale(storage, target.shape.element_size);
    }
  } catch (...) {
    close_view(view, status::cancelled);
    throw;
  }
}

/// Marks the loan as ended, unless a use other than `last` is queued.
bool try_to_end_loan(datum& loan, const node* last) noexcept {
  const std::lock_guard submission(loan.owner->submission);
  const std::lock_guard lock(loan.queue.lock);
  const bool unused = last ? !last->uses().front().later() : loan.queue.empty() && !loan.on_devices;
  loan.loan_ended = loan.loan_ended || unused;
  return unused;
}

bool used_by_running_task(const datum& loan) noexcept {
  for (const frame* each = this_thread.frames; each; each = each->outer) {
    for (const edge& use : each->task->uses()) {
      if (use.target == &loan) return true;
    }
  }
  return false;
}

/// Then its memory probably ends with the task, so its end must not be deferred.
bool made_by_running_task(const datum& loan) noexcept {
  const node* const task = this_thread.current_task();
  return task && task->owner == loan.owner.get() && task->sequence == loan.made_by;
}

void mark_loan_ended(datum& loan) noexcept {
  const std::lock_guard submission(loan.owner->submission);
  loan.loan_ended = true;
}

bool loan_has_ended(datum& loan) noexcept {
  const std::lock_guard submission(loan.owner->submission);
  return loan.loan_ended;
}

void finish_loan(datum& loan, const char* call, bool in_destructor, location where) {
  if (loan_has_ended(loan)) return;
  // A task that uses the loan may submit more that do, so this goes on until none is left.
  for (bool ended = try_to_end_loan(loan, nullptr); !ended;) {
    const handle<node> view = submit_view({&loan, mode::update}, "end of a loan", true, where);
    if ((in_destructor && used_by_running_task(loan) && defer(*view)) ||
        !await_grant({.target = *view,
                      .call = call,
                      .where = where,
                      .in_destructor = in_destructor,
                      .may_defer = in_destructor && !made_by_running_task(loan)})) {
      mark_loan_ended(loan);
      break;
    }
    ended = try_to_end_loan(loan, view.get());
    close_view(*view, status::done);
  }
  return_memory(loan);
}

} // namespace

bool begin_view(node& view, ready_list& ready) noexcept {
  {
    const std::lock_guard lock(view.lock);
    state_of(view).begun = true;
    if (!view.abandoned || view.always) return true;
  }
  end_view(view, status::cancelled, ready);
  return false;
}

void grant_view(node& view, ready_list& ready) noexcept {
  if (view.abandoned) return end_view(view, status::done, ready); // The deferred end of a loan.
  bool watched = false;
  {
    const std::lock_guard lock(view.lock);
    state_of(view).granted.store(true, std::memory_order_release);
    watched = view.watched;
  }
  if (watched) wake_waiters(&view);
}

void close_view(node& view, status outcome) noexcept {
  if (state_of(view).closed.exchange(true)) return;
  if (state_of(view).holder.exchange(nullptr)) view.owner->remove_holding(view);
  ready_list ready;
  end_view(view, outcome, ready);
  dispatch(ready);
}

void end_loan(datum* object, location where) {
  if (!object) return;
  object->owner->check_process();
  finish_loan(*object, "loan::release", false, where);
  if (failure* const poison = object->poison.load()) poison->deliver();
}

void drop_loan(datum* object) noexcept {
  if (!object || object->owner->forked() || object->owner->abandoned) return;
  finish_loan(*object, "the destructor of the loan made", true, object->made_at);
}

grant::grant(handle<node> state) noexcept
    : state_(std::move(state)), target_(handle<datum>::share(&target_of(*state_))) {
  state_of(*state_).holder = this;
  state_->owner->add_holding(*state_);
}

grant::grant(grant&& other) noexcept { *this = std::move(other); }

grant& grant::operator=(grant&& other) noexcept {
  if (state_ && !target_->owner->forked()) close_view(*state_, status::done);
  state_ = std::move(other.state_);
  target_ = std::move(other.target_);
  if (state_) state_of(*state_).holder = this;
  return *this;
}

grant::~grant() {
  if (state_ && !target_->owner->forked()) close_view(*state_, status::done);
}

buffer grant::storage() const noexcept { return host_buffer(*target_); }

} // namespace quiesce::detail

namespace quiesce {

detail::handle<detail::node> runtime::acquire_node(detail::use what, location where) {
  using namespace detail;
  state_->check_process();
  check_handle(*state_, what, "acquire", where);
  handle<node> view = submit_view(what, "host view", false, where);
  await_grant({.target = *view, .call = "runtime::acquire", .where = where});
  if (view->ended()) view->cause->deliver(); // It was cancelled to break a deadlock.
  open_view(*view);
  return view;
}

detail::handle<detail::node> runtime::try_acquire_node(detail::use what, location where) {
  using namespace detail;
  state_->check_process();
  check_handle(*state_, what, "try_acquire", where);
  handle<node> view = make_view(what, "host view", false, where);
  if (!link_if_free(*view, what)) return {};
  if (what.target->on_devices && !state_->devices->feed_host(*view, false)) {
    close_view(*view, status::cancelled);
    return {};
  }
  state_of(*view).granted = true;
  open_view(*view);
  const std::lock_guard lock(state_->submission);
  what.target->written = true;
  return view;
}

} // namespace quiesce
