// The errors that a rank has caught and that its log has no room for, as one number.
//
// Ranks that have caught the same errors get the same sum of weights, in whatever order they did.
#pragma once

#include "engine/graph/failure.hpp"

namespace quiesce::detail {

/// A hash of what an error says. It is the same on the rank that raised it and on those that were
/// sent it. It runs user code: hold no lock.
std::uint64_t weight_of(const failure& error);

/// Any thread may call any member.
class error_summary {
public:
  /// A summary takes the place of its errors in lists of failures, as one without an exception.
  static handle<failure> make();
  /// Null for a real error.
  static error_summary* in(const failure& entry) noexcept;

  /// It keeps the error until the next call of `fold`.
  void add(handle<failure> error);
  /// Returns the sum of the weights. It runs user code: hold no lock.
  std::uint64_t fold();
  /// The first that arose on this rank, if any did.
  handle<failure> example();

private:
  std::mutex mutex_;
  failure_list unfolded_;
  handle<failure> example_;
  std::atomic<std::uint64_t> sum_{0};
};

} // namespace quiesce::detail
