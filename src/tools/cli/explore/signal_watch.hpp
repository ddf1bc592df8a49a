// Holds back the signals that end or suspend the command, until the current run has been dealt
// with.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <utility>
#include <vector>

namespace quiesce::cli {

/// Only one may exist at a time. A signal that the command was started to ignore stays ignored.
class signal_watch {
public:
  signal_watch();
  signal_watch(const signal_watch&) = delete;
  signal_watch& operator=(const signal_watch&) = delete;
  /// Ends the process by the signal that was held back, if there is one.
  ~signal_watch();

  /// Becomes readable when there is something to `attend` to, or a child has ended.
  int alarm() const noexcept { return alarm_; }

  /// Throws if a signal wants the process to end. On Ctrl-Z, suspends the process together with
  /// `group`. Returns the seconds spent suspended.
  double attend(pid_t group) const;

private:
  int alarm_;
  std::vector<std::pair<int, struct sigaction>> replaced_;
};

} // namespace quiesce::cli
