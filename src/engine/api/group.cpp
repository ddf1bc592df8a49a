#include <quiesce/group.hpp>

#include "engine/graph/context.hpp"
#include "engine/wait/scope_wait.hpp"

#include <quiesce/error.hpp>
#include <quiesce/runtime.hpp>

#include <fmt/format.h>

namespace quiesce {
namespace {

using namespace detail;

task_scope& scope_in(const handle<task_scope>& state) {
  if (!state) throw usage_error("this group has been moved from");
  return *state;
}

bool called_from_member(const task_scope& members) noexcept {
  for (const frame* each = this_thread.frames; each; each = each->outer) {
    if (each->task()->group_fence && &scope_of(*each->task()->group_fence) == &members) return true;
  }
  return false;
}

void dissolve(task_scope& members, location created, bool joins) noexcept {
  context& owner = members.owner;
  if (owner.forked() || owner.abandoned) return;
  leave_bundle();
  const handle<node> fence = close_fence(members);
  if (joins && fence && !called_from_member(members)) {
    wait({.target = *fence,
          .call = "the destructor of the group made",
          .where = created,
          .in_destructor = true});
  }
  owner.errors.dissolve(members);
  if (!members.plugin.empty() && fence && !fence->ended()) owner.keep_loaded(created.file);
}

} // namespace

group::group(runtime& owner, location where) : owner_(&owner), created_(where) {
  context& engine = *internals::state(owner);
  engine.check_process();
  state_ = handle<task_scope>::adopt(
      new task_scope(engine, ++engine.last_scope,
                     fmt::format("the tasks of the group made at {}", describe(where))));
  state_->made_by = this_thread.task_number(engine);
  // Only a global is sure to be destroyed before its plug-in is unloaded.
  if (!program_memory.contains(where.file) && !used_stack().contains(this))
    state_->plugin = plugin_holding(this);
  retain(&engine);
}

group& group::operator=(group&& other) noexcept {
  group replaced(std::move(other));
  std::swap(state_, replaced.state_);
  std::swap(owner_, replaced.owner_);
  std::swap(created_, replaced.created_);
  return *this;
}

group::~group() {
  if (state_) dissolve(*state_, created_, true);
}

void group::detach() noexcept {
  if (const handle<task_scope> members = std::move(state_)) dissolve(*members, created_, false);
}

event group::finished() {
  task_scope& members = scope_in(state_);
  members.owner.check_process();
  check_not_recording("group::finished of the group made", created_);
  return internals::make<event>(close_fence(members));
}

void group::wait(location where) { wait_for_scope(scope_in(state_), "group::wait", where, {}); }

bool group::wait_for(std::chrono::duration<double> limit, location where) {
  return wait_for_scope(scope_in(state_), "group::wait_for", where, deadline_after(limit));
}

std::vector<std::exception_ptr> group::other_errors() {
  const task_scope& members = scope_in(state_);
  members.owner.check_process();
  return members.owner.errors.others(members);
}

void group::cancel(location where) {
  task_scope& members = scope_in(state_);
  members.owner.check_process();
  const handle<node> fence = close_fence(members);
  if (!fence) return;
  const std::string text =
      fmt::format("the group made at {} was cancelled at {}", describe(created_), describe(where));
  members.cancel(*fence,
                 make_failure(std::make_exception_ptr(cancelled_error(text)), "a cancelled group"));
}

} // namespace quiesce
