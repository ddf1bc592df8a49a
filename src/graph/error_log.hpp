// The errors that waits have yet to deliver, by ledger. Any thread may call any member.
#pragma once

#include "graph/failure.hpp"

#include <deque>
#include <map>
#include <mutex>
#include <vector>

namespace quiesce::detail {

inline constexpr std::uint64_t runtime_ledger = 1;

class error_log {
public:
  /// A task of `ledger` has failed.
  void add(std::uint64_t ledger, const handle<failure>& cause);
  /// A task of `ledger` was cancelled by `cause`. If that error is somebody else's, the ledger's
  /// next wait still has to say that its work was not done.
  void add_cancellation(std::uint64_t ledger, failure& cause);
  /// Rethrows the ledger's oldest undelivered error, if it has one.
  void deliver(std::uint64_t ledger);
  /// The group has gone: its errors become the runtime's.
  void dissolve(std::uint64_t ledger);
  /// Empties the log, and returns the errors that nobody looked at.
  std::vector<handle<failure>> take_unseen();

private:
  struct account {
    std::deque<handle<failure>> own;
    handle<failure> outside;
    /// Delivered errors are swept out when `own` has grown to this.
    std::size_t sweep_at = 16;
  };

  std::mutex mutex_;
  std::map<std::uint64_t, account> accounts_;
};

} // namespace quiesce::detail
