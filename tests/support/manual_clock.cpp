#include "support/manual_clock.hpp"

#include <atomic>
#include <ctime>

namespace {

/// 0 while the real clock is in use.
std::atomic<std::time_t> manual_seconds = 0;
std::atomic<int> owners_readings = 0;
thread_local bool owns_clock = false;

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names
extern "C" int __real_clock_gettime(clockid_t clock, timespec* now);

extern "C" int __wrap_clock_gettime(clockid_t clock, timespec* now) {
  if (clock != CLOCK_MONOTONIC_COARSE || manual_seconds == 0)
    return __real_clock_gettime(clock, now);
  if (owns_clock) ++owners_readings;
  *now = {.tv_sec = manual_seconds, .tv_nsec = 0};
  return 0;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace quiesce::testing {

manual_clock::manual_clock() {
  timespec now{};
  __real_clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  manual_seconds = now.tv_sec + 1;
  owns_clock = true;
}

manual_clock::~manual_clock() {
  manual_seconds = 0;
  owns_clock = false;
}

void manual_clock::advance(std::chrono::seconds by) { manual_seconds += by.count(); }

int manual_clock::readings() const { return owners_readings; }

} // namespace quiesce::testing
