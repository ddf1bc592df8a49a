// The source line that reports and errors name.
#pragma once

namespace quiesce {

/// Every call that submits or waits takes one as a defaulted last argument. A library passes its
/// caller's on, so that reports point at the user's code. `file` must outlive the task.
struct location {
  const char* file = "";
  unsigned line = 0;

  static constexpr location current(const char* file = __builtin_FILE(),
                                    unsigned line = __builtin_LINE()) noexcept {
    return {file, line};
  }
};

} // namespace quiesce
