#include "engine/wait/exit_deadline.hpp"

#include <cxxabi.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <thread>

namespace quiesce::detail {
namespace {

constinit std::atomic<double> seconds_for_libraries{0};
constinit std::atomic<int (*)() noexcept> final_status{nullptr};

void end_process_after(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  std::fprintf(stderr,
               "quiesce: exit has waited %.1f s for a library, probably for a driver that is "
               "running the abandoned work. The process ends now.\n",
               seconds);
  // A second `exit` may block until the first has ended. These two do what is left of it.
  // `fcloseall` only flushes, as `exit` does. `fflush` would wait for a thread that reads a stream.
  fcloseall();
  abi::__cxa_finalize(nullptr);
  fcloseall();
  std::_Exit(final_status.load()());
}

/// It runs after the program's destructors, and before those of a driver that we have loaded.
[[gnu::destructor]] void start_exit_deadline() {
  try {
    if (const double seconds = seconds_for_libraries; seconds > 0)
      std::thread(end_process_after, seconds).detach();
  } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch): most drivers do not wait.
  }
}

} // namespace

void set_exit_deadline(double seconds, int (*status)() noexcept) noexcept {
  final_status = status;
  seconds_for_libraries = seconds;
}

} // namespace quiesce::detail
