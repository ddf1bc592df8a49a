// The runtime's start and end, and its small members.
#include <quiesce/runtime.hpp>

#include "base/process/exit_flag.hpp"
#include "engine/api/process.hpp"
#include "engine/api/runtime_impl.hpp"
#include "engine/submit/loan.hpp"
#include "engine/submit/sync_node.hpp"
#include "engine/wait/live_runtimes.hpp"
#include "engine/wait/scope_wait.hpp"
#include "engine/wait/stall.hpp"

#include <quiesce/error.hpp>
#include <quiesce/this_thread.hpp>

#include <fmt/format.h>

#include <thread>

namespace quiesce {
namespace {

using namespace detail;

/// Takes no more tasks, unless some have been submitted since the last fence was closed.
bool try_to_stop(context& owner) noexcept {
  graph_edit edit(owner);
  merge_into_loans(edit);
  owner.stopped = owner.tasks->settled();
  return owner.stopped;
}

void shut_down(const handle<context>& owner) noexcept;

/// For a runtime that ends in a task which it has to wait for.
void shut_down_later(const handle<context>& owner) noexcept {
  try {
    std::thread([owner] { shut_down(owner); }).detach();
  } catch (const std::exception&) {
    retain(owner.get()); // Exit will see to it.
  }
}

void shut_down(const handle<context>& owner) noexcept {
  if (this_thread.owner == owner.get() && !exiting()) return shut_down_later(owner);
  if (impl_of(*owner).cluster) impl_of(*owner).cluster->begin_finalize();
  while (!try_to_stop(*owner)) {
    const handle<node> fence = close_fence(*owner->tasks);
    const wait_end end = wait({.target = *fence,
                               .call = "the destructor of the runtime made",
                               .where = owner->made_at,
                               .in_destructor = true,
                               .may_defer = true});
    if (end == wait_end::abandoned) return;
    if (end == wait_end::own_task) return shut_down_later(owner);
  }
  if (impl_of(*owner).cluster) impl_of(*owner).cluster->finish_finalize();
  send_loans_home(*owner);
  if (owner->abandoned) return;
  const blocking_scope blocked;
  while (owner->returned != owner->submitted) std::this_thread::yield();
  if (impl_of(*owner).deterministic) impl_of(*owner).deterministic->stop();
  impl_of(*owner).close(true, false);
  remove_live_runtime(*owner);
  impl_of(*owner).segments.stop();
  runtime_of(*owner).run_ahead.stop();
  if (runtime_of(*owner).pager) runtime_of(*owner).pager->stop();
  runtime_of(*owner).workers.stop();
}

} // namespace

runtime::runtime(const options& settings, location where)
    : state_(handle<context>::adopt(new runtime_impl(settings, where))) {
  watch_exit(*state_);
}

runtime::~runtime() {
  if (!state_->forked() && !state_->abandoned) shut_down(state_);
}

void runtime::wait(location where) {
  state_->check_process();
  check_not_recording("runtime::wait", where);
  if (impl_of(*state_).cluster && !impl_of(*state_).cluster->is_finalizing())
    return collective_wait(*impl_of(*state_).cluster, where);
  wait_for_scope(*state_->tasks, "runtime::wait", where, {});
}

bool runtime::wait_for(std::chrono::duration<double> limit, location where) {
  return wait_for_scope(*state_->tasks, "runtime::wait_for", where, deadline_after(limit));
}

std::vector<std::exception_ptr> runtime::other_errors() {
  state_->check_process();
  return state_->errors.others(*state_->tasks);
}

int runtime::rank() const noexcept { return state_->rank(); }
int runtime::ranks() const noexcept { return state_->ranks(); }

cluster_usage runtime::traffic() const {
  state_->check_process();
  return impl_of(*state_).cluster ? impl_of(*state_).cluster->progress.usage() : cluster_usage{};
}

int runtime::threads() const noexcept { return state_->config.threads; }

const device& runtime::cpu() const noexcept { return runtime_of(*state_).device_list.cpu(); }
std::span<const device> runtime::devices() const { return runtime_of(*state_).device_list.all(); }

device_usage runtime::usage(const device& place) const {
  check_device(*state_, place);
  if (place.index != 0) return runtime_of(*state_).devices->usage(place.index);
  const local_runtime& owner = runtime_of(*state_);
  device_usage used = owner.pager ? owner.pager->usage() : device_usage{};
  used.tasks = owner.workers.run();
  used.flops = static_cast<double>(owner.workers.flops());
  return used;
}

std::string runtime::report() const {
  state_->check_process();
  return explain_runtime(*state_);
}

pinned_memory runtime::pin_bytes(const void* first, std::size_t bytes) {
  state_->check_process();
  pinned_memory result;
  if (bytes > 0 && devices().size() > 1 && runtime_of(*state_).devices->pin(first, bytes)) {
    result.owner_ = state_;
    result.first_ = first;
  }
  return result;
}

bool is_runtime_thread() noexcept { return this_thread.owner || this_thread.current_task(); }

pinned_memory& pinned_memory::operator=(pinned_memory&& other) noexcept {
  pinned_memory replaced(std::move(other));
  std::swap(owner_, replaced.owner_);
  std::swap(first_, replaced.first_);
  return *this;
}

pinned_memory::~pinned_memory() {
  if (owner_ && !owner_->forked() && !owner_->abandoned) owner_->host.unpin(first_);
}

} // namespace quiesce
