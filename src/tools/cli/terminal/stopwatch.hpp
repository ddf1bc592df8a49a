// Measures elapsed time.
#pragma once

#include <chrono>

namespace quiesce::cli {

class stopwatch {
public:
  /// Since it was made.
  double seconds() const { return std::chrono::duration<double>(clock::now() - start_).count(); }

private:
  using clock = std::chrono::steady_clock;

  clock::time_point start_ = clock::now();
};

} // namespace quiesce::cli
