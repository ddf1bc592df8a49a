// Failures that may lose their last reference are moved to variables declared before the lock.
#include "engine/graph/error_log.hpp"

#include "engine/graph/error_summary.hpp"
#include "engine/graph/thread_state.hpp"

#include <algorithm>
#include <utility>

namespace quiesce::detail {
namespace {

/// A program that handles errors in `on_error` may never wait for them, and one that catches them
/// from events may never make a collective wait.
constexpr std::size_t most_seen_kept = 1024;

constexpr std::uint64_t no_scope = 0;

std::atomic<std::uint64_t> last_log{0};

void drop_repeats(failure_list& errors) {
  std::unordered_set<const failure*> known;
  std::erase_if(errors, [&](const auto& each) { return !known.insert(each.get()).second; });
}

/// Hold no lock.
void fold_summaries(const failure_list& swept) {
  for (const handle<failure>& each : swept) {
    if (error_summary* const summary = error_summary::in(*each)) summary->fold();
  }
}

} // namespace

void failure::note_caught() noexcept {
  const node* const task = this_thread.current_task();
  if (!task || task->sequence > sequence) caught_here = true;
}

error_log::error_log() noexcept : number_(++last_log) {}

std::uint64_t error_log::scope_id(const node& task) noexcept {
  if (!task.group_fence) return root_scope;
  const task_scope& group = scope_of(*task.group_fence);
  return group.dissolved ? root_scope : group.id;
}

error_log::entry error_log::entry_for(const node& task) noexcept {
  return {task.cause, task.fence ? task.fence->sequence : 0,
          task.group_fence ? task.group_fence->sequence : 0};
}

/// Of outside errors, the runtime's wait takes only what nobody on this rank has had. A group's
/// says in any case that its work was not done.
bool error_log::is_due(const failure& cause, std::uint64_t id, bool own) const noexcept {
  if (id != root_scope) return !own || !cause.delivered;
  return cause.taken_by != number_ && !cause.delivered && (own || !cause.seen || cause.remote);
}

/// The tasks' own errors in the order of submission, and then those that cancelled tasks.
failure_list error_log::due_in(const account& errors, std::uint64_t id, const node* fence) const {
  failure_list due;
  const auto gather = [&](const std::vector<entry>& from, bool own) {
    for (const entry& each : from) {
      const std::uint64_t at = id == root_scope ? each.fence : each.group_fence;
      if (fence && at <= fence->sequence && is_due(*each.cause, id, own)) due.push_back(each.cause);
    }
  };
  gather(errors.own, true);
  std::ranges::sort(due, {}, [](const auto& each) { return each->sequence; });
  gather(errors.outside, false);
  drop_repeats(due);
  return due;
}

/// An outside error is left for its own task scope to deliver too.
void error_log::mark_taken(failure& cause, std::uint64_t id) const noexcept {
  if (id == root_scope) cause.taken_by = number_;
  if (cause.log == number_ && cause.scope == id) cause.delivered = true;
}

void error_log::sweep(account& errors, std::uint64_t id, failure_list& swept) {
  std::size_t seen_kept = id == no_scope ? most_seen_kept : 0;
  for (entry& each : std::exchange(errors.own, {})) {
    if (is_due(*each.cause, id, true) && (!each.cause->seen || seen_kept++ < most_seen_kept)) {
      errors.own.push_back(std::move(each));
    } else {
      swept.push_back(std::move(each.cause));
    }
  }
  for (entry& each : std::exchange(errors.outside, {})) {
    if (is_due(*each.cause, id, false) && (!each.cause->seen || errors.outside.empty())) {
      errors.outside.push_back(std::move(each));
    } else {
      errors.in_outside.erase(each.key());
      swept.push_back(std::move(each.cause));
    }
  }
  errors.sweep_at = (2 * (errors.own.size() + errors.outside.size())) + 16;
}

void error_log::remember(const handle<failure>& cause, failure_list& swept) {
  if (!has_cluster_ || cause->caught_everywhere || in_history_.contains(cause.get())) return;
  if (history_.size() >= sweep_history_at_) sweep_history(swept);
  in_history_.insert(cause.get());
  history_.push_back(cause);
}

void error_log::sweep_history(failure_list& swept) {
  std::size_t caught = 0;
  for (handle<failure>& each : std::exchange(history_, {})) {
    // With one reference, nothing is left to throw it.
    const bool is_reachable = each->references > 1;
    const bool is_caught = each->caught_here;
    const bool matters = !each->caught_everywhere && (is_caught || is_reachable);
    if (matters && (!is_caught || caught++ < most_seen_kept)) {
      history_.push_back(std::move(each));
      continue;
    }
    in_history_.erase(each.get());
    if (matters) {
      if (!overflow_) overflow_ = error_summary::make();
      each->caught_here = false; // It counts once, even if it goes on to cancel more tasks.
      error_summary::in(*overflow_)->add(each);
    }
    swept.push_back(std::move(each));
  }
  if (overflow_) swept.push_back(overflow_); // To be folded.
  sweep_history_at_ = (2 * history_.size()) + 16;
}

void error_log::add(const node& task) {
  failure_list swept;
  std::unique_lock lock(mutex_);
  const std::uint64_t id = scope_id(task);
  task.cause->log = number_;
  task.cause->scope = id;
  task.cause->sequence = task.sequence;
  account& errors = accounts_[id];
  if (errors.own.size() + errors.outside.size() >= errors.sweep_at) sweep(errors, id, swept);
  errors.own.push_back(entry_for(task));
  remember(task.cause, swept);
  lock.unlock();
  fold_summaries(swept);
}

void error_log::add_cancellation(const node& task) {
  failure_list swept;
  std::unique_lock lock(mutex_);
  const std::uint64_t id = scope_id(task);
  if (task.cause->log == number_ && task.cause->scope == id) return;
  account& errors = accounts_[id];
  if (errors.own.size() + errors.outside.size() >= errors.sweep_at) sweep(errors, id, swept);
  if (entry added = entry_for(task); errors.in_outside.insert(added.key()).second) {
    errors.outside.push_back(std::move(added));
  }
  remember(task.cause, swept);
  lock.unlock();
  fold_summaries(swept);
}

void error_log::keep(const handle<failure>& cause) {
  failure_list swept;
  const std::lock_guard lock(mutex_);
  account& errors = accounts_[no_scope];
  if (errors.own.size() >= errors.sweep_at) sweep(errors, no_scope, swept);
  errors.own.push_back({cause, 0, 0});
}

void error_log::deliver(const task_scope& tasks, const node* fence) {
  failure_list taken;
  {
    failure_list swept;
    const std::lock_guard lock(mutex_);
    const auto found = accounts_.find(tasks.id);
    if (found == accounts_.end()) return;
    account& errors = found->second;
    taken = due_in(errors, tasks.id, fence);
    for (const handle<failure>& each : taken) {
      mark_taken(*each, tasks.id);
      each->note_caught();
    }
    std::erase_if(errors.outside, [&](const entry& each) {
      const bool told = tasks.id != root_scope && fence && each.group_fence <= fence->sequence;
      if (told) errors.in_outside.erase(each.key());
      return told; // `taken` has a reference.
    });
    sweep(errors, tasks.id, swept);
  }
  throw_first(tasks.id, std::move(taken));
}

void error_log::throw_first(std::uint64_t id, failure_list taken) {
  const handle<failure> first = taken.empty() ? handle<failure>{} : taken.front();
  if (first) {
    first->seen = true;
    taken.erase(taken.begin());
  }
  {
    const std::lock_guard lock(mutex_);
    account& errors = accounts_[id];
    errors.others.swap(taken);
    if (errors.own.empty() && errors.outside.empty() && errors.others.empty()) accounts_.erase(id);
  }
  note_unseen(std::move(taken));
  if (first) std::rethrow_exception(first->exception);
}

/// Another runtime's own error is left for that one to print.
void error_log::note_unseen(failure_list errors) {
  std::erase_if(errors,
                [this](const auto& each) { return each->log != 0 && each->log != number_; });
  unseen_.add(errors);
}

std::vector<std::exception_ptr> error_log::others(const task_scope& tasks) {
  std::vector<std::exception_ptr> all;
  const std::lock_guard lock(mutex_);
  const auto found = accounts_.find(tasks.id);
  if (found == accounts_.end()) return all;
  for (const handle<failure>& each : found->second.others) {
    all.push_back(each->exception);
    each->seen = true;
  }
  return all;
}

error_log::share error_log::share_up_to(const node* fence) {
  share own;
  const std::lock_guard lock(mutex_);
  if (const auto found = accounts_.find(root_scope); found != accounts_.end()) {
    for (handle<failure>& each : due_in(found->second, root_scope, fence)) {
      (each->remote ? own.remote : own.due).push_back(std::move(each));
    }
  }
  if (overflow_) own.caught.push_back(overflow_);
  std::unordered_set<const failure*> is_due;
  for (const handle<failure>& each : own.due) is_due.insert(each.get());
  for (const handle<failure>& each : history_) {
    if (each->caught_here && !each->caught_everywhere && !is_due.contains(each.get()))
      own.caught.push_back(each);
  }
  return own;
}

void error_log::deliver_collective(const share& own, failure_list agreed) {
  // The verdict has room for only so many.
  agreed.insert(agreed.end(), own.due.begin(), own.due.end());
  drop_repeats(agreed);
  for (const handle<failure>& each : own.caught) each->caught_everywhere = true;
  for (const failure_list* const taken : {&own.remote, &std::as_const(agreed)}) {
    for (const handle<failure>& each : *taken) {
      each->caught_everywhere = true;
      mark_taken(*each, root_scope);
    }
  }
  {
    failure_list swept;
    const std::lock_guard lock(mutex_);
    if (overflow_ && overflow_->caught_everywhere) swept.push_back(std::move(overflow_));
    sweep_history(swept);
    const auto found = accounts_.find(root_scope);
    if (found == accounts_.end() && agreed.empty()) return;
    if (found != accounts_.end()) sweep(found->second, root_scope, swept);
  }
  throw_first(root_scope, std::move(agreed));
}

void error_log::dissolve(task_scope& group) {
  decltype(accounts_)::node_type taken;
  {
    const std::lock_guard lock(mutex_);
    group.dissolved = true;
    taken = accounts_.extract(group.id);
    if (!taken) return;
    account& heir = accounts_[root_scope];
    for (const entry& each : taken.mapped().own) {
      if (is_due(*each.cause, root_scope, true)) heir.own.push_back(each);
    }
    for (const entry& each : taken.mapped().outside) {
      if (is_due(*each.cause, root_scope, false) && heir.in_outside.insert(each.key()).second)
        heir.outside.push_back(each);
    }
  }
  note_unseen(std::move(taken.mapped().others));
}

std::string error_log::take_unseen() {
  decltype(accounts_) taken;
  failure_list history;
  {
    const std::lock_guard lock(mutex_);
    taken.swap(accounts_);
    history.swap(history_);
    in_history_.clear();
    history.push_back(std::move(overflow_));
  }
  for (auto& [id, errors] : taken) {
    failure_list left = std::move(errors.others);
    for (const entry& each : errors.own) left.push_back(each.cause);
    for (const entry& each : errors.outside) left.push_back(each.cause);
    note_unseen(std::move(left));
  }
  return unseen_.take_report();
}

} // namespace quiesce::detail
