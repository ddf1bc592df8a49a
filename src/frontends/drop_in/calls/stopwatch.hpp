// The clock by which calls are timed.
#pragma once

#include <chrono>

namespace quiesce::drop_in {

using steady = std::chrono::steady_clock;

inline double seconds_since(steady::time_point start) noexcept {
  return std::chrono::duration<double>(steady::now() - start).count();
}

} // namespace quiesce::drop_in
