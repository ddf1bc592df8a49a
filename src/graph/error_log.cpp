// Failures that may lose their last reference are moved to variables declared before the lock.
#include "graph/error_log.hpp"

#include <utility>

namespace quiesce::detail {
namespace {

/// A program that handles errors in `on_error` may never wait for them.
constexpr std::size_t most_seen_kept = 1024;

} // namespace

void error_log::sweep(account& entry, std::uint64_t id, failure_list& swept) {
  if (entry.own.size() + entry.outside.size() < entry.sweep_at) return;
  std::size_t seen_kept = id == 0 ? most_seen_kept : 0;
  for (handle<failure>& each : std::exchange(entry.own, {})) {
    const bool keep = !each->delivered && (!each->seen || seen_kept++ < most_seen_kept);
    (keep ? entry.own : swept).push_back(std::move(each));
  }
  for (handle<failure>& each : std::exchange(entry.outside, {})) {
    const bool keep = !each->seen || entry.outside.empty();
    if (!keep) entry.in_outside.erase(each.get());
    (keep ? entry.outside : swept).push_back(std::move(each));
  }
  entry.sweep_at = (2 * (entry.own.size() + entry.outside.size())) + 16;
}

void error_log::add(const ledger* tasks, const handle<failure>& cause) {
  failure_list swept;
  const std::lock_guard lock(mutex_);
  cause->ledger = tasks ? id_of(*tasks) : 0;
  account& entry = accounts_[cause->ledger];
  sweep(entry, cause->ledger, swept);
  entry.own.push_back(cause);
}

void error_log::add_cancellation(const ledger& tasks, failure& cause) {
  failure_list swept;
  const std::lock_guard lock(mutex_);
  const std::uint64_t id = id_of(tasks);
  if (cause.ledger == id) return;
  account& entry = accounts_[id];
  sweep(entry, id, swept);
  if (entry.in_outside.insert(&cause).second) {
    entry.outside.push_back(handle<failure>::share(&cause));
  }
}

void error_log::deliver(const ledger& tasks) {
  failure_list passed;
  const auto take = [&passed](failure_list& from) -> failure& {
    passed.push_back(std::move(from.front()));
    from.pop_front();
    return *passed.back();
  };
  const std::lock_guard lock(mutex_);
  const auto found = accounts_.find(tasks.id);
  if (found == accounts_.end()) return;
  account& entry = found->second;
  while (!entry.own.empty()) {
    if (failure& next = take(entry.own); !next.delivered.exchange(true)) next.deliver();
  }
  while (!entry.outside.empty()) {
    // The runtime's wait delivers only what nobody has seen. A group's says in any case that its
    // work was not done. Both leave the error for its own ledger to deliver too.
    failure& next = take(entry.outside);
    entry.in_outside.erase(&next);
    if (!next.seen.exchange(true) || tasks.id != runtime_ledger) {
      std::rethrow_exception(next.exception);
    }
  }
  accounts_.erase(found);
}

handle<failure> error_log::next(const ledger& tasks) {
  const std::lock_guard lock(mutex_);
  const auto found = accounts_.find(tasks.id);
  if (found == accounts_.end()) return {};
  for (const handle<failure>& each : found->second.own) {
    if (!each->delivered) return each;
  }
  for (const handle<failure>& each : found->second.outside) {
    if (!each->seen) return each;
  }
  return {};
}

void error_log::dissolve(ledger& group) {
  decltype(accounts_)::node_type taken;
  const std::lock_guard lock(mutex_);
  group.dissolved = true;
  taken = accounts_.extract(group.id);
  if (!taken) return;
  account& heir = accounts_[runtime_ledger];
  for (const auto& each : taken.mapped().own) {
    if (!each->delivered) heir.own.push_back(each);
  }
  for (const auto& each : taken.mapped().outside) {
    if (!each->seen && heir.in_outside.insert(each.get()).second) heir.outside.push_back(each);
  }
}

std::vector<handle<failure>> error_log::take_unseen() {
  decltype(accounts_) taken;
  {
    const std::lock_guard lock(mutex_);
    taken.swap(accounts_);
  }
  std::vector<handle<failure>> unseen;
  for (const auto& [id, entry] : taken) {
    for (const failure_list* const list : {&entry.own, &entry.outside}) {
      for (const auto& each : *list) {
        // Another runtime's own error is left for that one to print.
        if (list == &entry.outside && each->ledger != 0) continue;
        if (!each->seen.exchange(true)) unseen.push_back(each);
      }
    }
  }
  return unseen;
}

} // namespace quiesce::detail
