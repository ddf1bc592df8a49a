// Failures that may lose their last reference are moved to variables declared before the lock.
#include "graph/error_log.hpp"

#include <utility>

namespace quiesce::detail {

void error_log::add(std::uint64_t ledger, const handle<failure>& cause) {
  std::deque<handle<failure>> swept;
  const std::lock_guard lock(mutex_);
  account& entry = accounts_[ledger];
  if (entry.own.size() >= entry.sweep_at) {
    swept.swap(entry.own);
    for (const auto& each : swept) {
      if (!each->delivered) entry.own.push_back(each);
    }
    entry.sweep_at = (2 * entry.own.size()) + 16;
  }
  entry.own.push_back(cause);
}

void error_log::add_cancellation(std::uint64_t ledger, failure& cause) {
  if (cause.ledger == ledger) return;
  handle<failure> replaced;
  const std::lock_guard lock(mutex_);
  handle<failure>& outside = accounts_[ledger].outside;
  if (!outside || outside->seen) replaced = std::exchange(outside, handle<failure>::share(&cause));
}

void error_log::deliver(std::uint64_t ledger) {
  std::vector<handle<failure>> passed;
  handle<failure> outside;
  {
    const std::lock_guard lock(mutex_);
    const auto found = accounts_.find(ledger);
    if (found == accounts_.end()) return;
    account& entry = found->second;
    while (!entry.own.empty()) {
      passed.push_back(std::move(entry.own.front()));
      entry.own.pop_front();
      if (!passed.back()->delivered.exchange(true)) passed.back()->deliver();
    }
    outside = std::move(entry.outside);
    accounts_.erase(found);
  }
  // The runtime's wait delivers only what nobody has seen. A group's says in any case that its
  // work was not done, and leaves the error for its own ledger to deliver too.
  if (outside && (!outside->seen.exchange(true) || ledger != runtime_ledger)) {
    std::rethrow_exception(outside->exception);
  }
}

void error_log::dissolve(std::uint64_t ledger) {
  decltype(accounts_)::node_type taken;
  const std::lock_guard lock(mutex_);
  taken = accounts_.extract(ledger);
  if (!taken) return;
  for (const auto& each : taken.mapped().own) {
    if (!each->delivered) accounts_[runtime_ledger].own.push_back(each);
  }
}

std::vector<handle<failure>> error_log::take_unseen() {
  decltype(accounts_) taken;
  {
    const std::lock_guard lock(mutex_);
    taken.swap(accounts_);
  }
  std::vector<handle<failure>> unseen;
  for (const auto& [ledger, entry] : taken) {
    for (const auto& each : entry.own) {
      if (!each->seen) unseen.push_back(each);
    }
  }
  return unseen;
}

} // namespace quiesce::detail
