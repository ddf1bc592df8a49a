// The clock for stall reports and other slow timers.
#pragma once

#include <ctime>

namespace quiesce::detail {

/// Seconds on a clock that is cheap enough to read for every task, and ticks every few ms.
inline double coarse_now() noexcept {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return static_cast<double>(now.tv_sec) + (static_cast<double>(now.tv_nsec) * 1e-9);
}

} // namespace quiesce::detail
