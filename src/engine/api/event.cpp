// Events and promises.
#include <quiesce/event.hpp>

#include "engine/graph/context.hpp"
#include "engine/graph/dispatch.hpp"
#include "engine/graph/funnelled.hpp"
#include "engine/graph/plugin_errors.hpp"
#include "engine/wait/wait.hpp"

#include <quiesce/error.hpp>
#include <quiesce/runtime.hpp>

#include <fmt/format.h>

namespace quiesce {
namespace {

using namespace detail;

bool wait_for_node(node* subject, const char* call, location where, optional_deadline deadline) {
  check_not_recording(call, where);
  if (!subject) return true;
  if (wait({.target = *subject, .call = call, .where = where, .deadline = deadline}) !=
      wait_end::reached) {
    return false;
  }
  if (subject->outcome.load() != status::done) subject->cause->deliver();
  return true;
}

/// A promise's count of `pending` is taken by whoever ends it. False if somebody has.
bool end_promise(node& subject, status outcome, const std::exception_ptr& cause) noexcept {
  if (subject.pending.exchange(0) == 0) return false;
  const auto owner = handle<context>::adopt(subject.owner);
  owner->remove_holding(subject);
  if (cause) blame(subject, cause);
  if (outcome == status::failed) owner->errors.keep(subject.cause);
  ready_list ready;
  end(subject, outcome, false, ready);
  dispatch(ready);
  return true;
}

void keep_promise(node* subject, status outcome, const std::exception_ptr& cause) {
  if (!subject) throw usage_error("a promise that has been moved from cannot be ended");
  if (inherited_pending(*subject)) refuse_forked();
  // A waiter may destroy the promise as soon as it has ended.
  const auto kept = handle<node>::share(subject);
  if (!end_promise(*subject, outcome, cause)) {
    throw usage_error(fmt::format("{} has been ended already", describe(*subject)));
  }
}

} // namespace

void event::wait(location where) const { wait_for_node(state_.get(), "event::wait", where, {}); }

bool event::wait_for(std::chrono::duration<double> limit, location where) const {
  return wait_for_node(state_.get(), "event::wait_for", where, deadline_after(limit));
}

status event::status() const noexcept {
  if (!state_) return status::done;
  if (!state_->ended()) drive_funnelled();
  return state_->outcome.load();
}

promise::promise(runtime& owner, location where) {
  context& engine = *internals::state(owner);
  engine.check_process();
  state_ = handle<node>::adopt(make_node(engine, node_kind::promise, {}, where));
  state_->pending = 1;
  engine.add_holding(*state_);
  retain(&engine);
}

promise& promise::operator=(promise&& other) noexcept {
  promise replaced(std::move(other));
  std::swap(state_, replaced.state_);
  return *this;
}

promise::~promise() {
  if (!state_ || state_->ended() || inherited_pending(*state_)) return;
  end_promise(*state_, status::cancelled,
              std::make_exception_ptr(cancelled_error(
                  fmt::format("{} was dropped without being completed", describe(*state_)))));
}

event promise::event() const {
  if (!state_) throw usage_error("a promise that has been moved from has no event");
  return internals::make<quiesce::event>(state_);
}

void promise::complete() { keep_promise(state_.get(), status::done, nullptr); }

void promise::fail(std::exception_ptr cause) {
  if (!cause) throw usage_error("promise::fail needs an exception, and was given a null one");
  // The exception's type may be the caller's own.
  const void* const caller = __builtin_return_address(0);
  const handle<node> kept = state_;
  if (kept && !kept->ended()) kept->owner->keep_loaded(caller);
  keep_promise(kept.get(), status::failed, cause);
  if (!is_pinned(caller)) kept->cause->tracking = track_exception(kept->cause->exception, caller);
}

} // namespace quiesce
