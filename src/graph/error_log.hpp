// The errors that waits have yet to deliver, by ledger. Any thread may call any member.
#pragma once

#include "graph/ledger.hpp"

#include <deque>
#include <map>
#include <mutex>
#include <unordered_set>
#include <vector>

namespace quiesce::detail {

class error_log {
public:
  /// A task of `tasks` has failed. Null stands for no ledger: the error is only kept to be printed
  /// if nobody looks at it.
  void add(const ledger* tasks, const handle<failure>& cause);
  /// A task of `tasks` was cancelled by `cause`. If that error is somebody else's, the ledger's
  /// wait still has to say that its work was not done.
  void add_cancellation(const ledger& tasks, failure& cause);
  /// Rethrows the ledger's oldest undelivered error, if it has one.
  void deliver(const ledger& tasks);
  /// The one that `deliver` would rethrow for the runtime's ledger, or null.
  handle<failure> next(const ledger& tasks);
  /// The group has gone: its errors, later ones included, become the runtime's.
  void dissolve(ledger& group);
  /// Empties the log, and returns the errors that nobody looked at.
  std::vector<handle<failure>> take_unseen();

private:
  using failure_list = std::deque<handle<failure>>;

  struct account {
    failure_list own;
    failure_list outside;
    std::unordered_set<const failure*> in_outside;
    /// What is no longer needed is swept out when the lists have grown to this.
    std::size_t sweep_at = 16;
  };

  static std::uint64_t id_of(const ledger& tasks) noexcept {
    return tasks.dissolved ? runtime_ledger : tasks.id;
  }
  static void sweep(account& entry, std::uint64_t id, failure_list& swept);

  std::mutex mutex_;
  std::map<std::uint64_t, account> accounts_;
};

} // namespace quiesce::detail
