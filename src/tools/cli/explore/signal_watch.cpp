// Handlers rather than a signalfd, because a BLAS may start threads that do not block signals.
#include "tools/cli/explore/signal_watch.hpp"

#include "tools/cli/terminal/stopwatch.hpp"
#include "tools/io/error.hpp"

#include <sys/eventfd.h>

#include <atomic>
#include <cerrno>

namespace quiesce::cli {
namespace {

// The handler writes these on any thread. The counter is never closed, so that a handler that is
// still under way when the watch ends cannot write to another file.
std::atomic<int> counter{-1};
std::atomic<int> ending_signal{0};
std::atomic<bool> wants_suspending{false};

void note(int signal) {
  const int saved = errno;
  if (signal == SIGTSTP) {
    wants_suspending = true;
  } else if (signal != SIGCHLD) {
    ending_signal = signal;
  }
  eventfd_write(counter, 1);
  errno = saved;
}

} // namespace

signal_watch::signal_watch() {
  if (counter < 0) counter = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  alarm_ = counter;
  if (alarm_ < 0) throw io::error("cannot watch for signals: {}", io::system_reason());

  struct sigaction ours{};
  ours.sa_handler = note;
  ours.sa_flags = SA_RESTART;
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP}) {
    struct sigaction before{};
    sigaction(signal, nullptr, &before);
    // Ignoring SIGCHLD would discard the child's status.
    if (before.sa_handler == SIG_IGN && signal != SIGCHLD) continue;
    replaced_.emplace_back(signal, before);
    sigaction(signal, &ours, nullptr);
  }
}

signal_watch::~signal_watch() {
  for (const auto& [signal, before] : replaced_) sigaction(signal, &before, nullptr);
  if (ending_signal != 0) std::raise(ending_signal);
}

double signal_watch::attend(pid_t group) const {
  eventfd_t count = 0;
  eventfd_read(alarm_, &count);
  if (ending_signal != 0) throw io::error("interrupted");
  if (!wants_suspending.exchange(false)) return 0;

  const stopwatch suspended;
  kill(-group, SIGSTOP);
  const struct sigaction by_default{};
  struct sigaction ours{};
  sigaction(SIGTSTP, &by_default, &ours);
  std::raise(SIGTSTP);
  sigaction(SIGTSTP, &ours, nullptr);
  kill(-group, SIGCONT);
  return suspended.seconds();
}

} // namespace quiesce::cli
