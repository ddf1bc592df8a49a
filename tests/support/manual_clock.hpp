// Stops the clock of the stall period and of back-pressure, so that only the test moves it.
//
// That is CLOCK_MONOTONIC_COARSE. The program needs the engine's objects, and has to be linked with
// --wrap=clock_gettime.
#pragma once

#include <chrono>

namespace quiesce::testing {

/// Make it before the runtime: the real time comes back when it goes.
class manual_clock {
public:
  manual_clock();
  manual_clock(const manual_clock&) = delete;
  ~manual_clock();

  void advance(std::chrono::seconds by);
  /// How often the thread that made this has read the clock.
  int readings() const;
};

} // namespace quiesce::testing
