// The errors to print at shutdown unless somebody looks at them first. They are kept as text, so
// that no exception outlives its use. Any thread may call any member.
#pragma once

#include "engine/graph/failure.hpp"

#include <span>

namespace quiesce::detail {

class unseen_errors {
public:
  /// It runs user code: hold no lock.
  void add(std::span<const handle<failure>> errors);
  /// The report, which is empty if all have been seen. They then count as seen.
  std::string take_report();

private:
  struct note {
    shared_flag seen;
    std::string text;
  };

  void sweep();

  std::mutex mutex_;
  std::vector<note> notes_;
  /// Those that nobody can look at any more, and that a report has no room for.
  std::size_t untold_ = 0;
  std::size_t sweep_at_ = 64;
};

} // namespace quiesce::detail
