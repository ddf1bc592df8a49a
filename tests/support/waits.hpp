// How a test waits: for something that it can observe, and never for a guessed time. A test that
// sleeps until its scenario "must have" come about passes on a slow host without reaching it.
//
// A wait that is not over in time aborts the program, and names the line that waited. Any thread
// may call any of these. They need no test framework, so whole programs and plug-ins use them too.
#pragma once

#include <quiesce/runtime.hpp>

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

namespace quiesce::testing {

/// Blocks until another thread has made `condition` true.
template <class Condition> void until(Condition&& condition, location where = location::current()) {
  constexpr int limit = 100; // Seconds. It is just under the time limit of a test.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(limit);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) {
      std::fprintf(stderr, "%s:%d: what the test waits for here has not happened in %d s\n",
                   where.file, static_cast<int>(where.line), limit);
      std::abort();
    }
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
}

inline void until_set(const std::atomic<bool>& flag, location where = location::current()) {
  until([&flag] { return flag.load(); }, where);
}

/// Until a thread is blocked on `rt`, in a call whose name in a report starts with `call`, such as
/// "runtime::wait" or "exit".
inline void until_waiting(const runtime& rt, const std::string& call = "",
                          location where = location::current()) {
  until([&] { return rt.report().find(" waits in " + call) != std::string::npos; }, where);
}

/// Whether a thread of this process, by its `gettid`, wants a core, and has `text` in its status.
inline bool is_awake(pid_t thread, const std::string& text = "") {
  std::string status; // It stays empty if the thread has ended.
  std::getline(std::ifstream("/proc/self/task/" + std::to_string(thread) + "/status"), status,
               '\0');
  const auto has = [&status](const std::string& part) { return status.find(part) != status.npos; };
  return has("State:") && !has("State:\tS") && has(text);
}

inline bool is_awake_worker(pid_t thread) { return is_awake(thread, "Name:\tquiesce-worker"); }

/// Until every task that could run on the CPU has ended or is blocked, in every runtime. No task
/// may be polling meanwhile: on a crowded host such a thread is hardly ever seen asleep.
inline void until_workers_sleep(location where = location::current()) {
  const auto all_asleep = [] {
    pid_t thread = 0;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task")) {
      thread = std::stoi(entry.path().filename());
      if (thread != gettid() && is_awake_worker(thread)) return false;
    }
    // The newest thread may be a worker that has yet to take its name, unless it has slept before.
    return thread == gettid() || !is_awake(thread, "\nvoluntary_ctxt_switches:\t0\n");
  };
  // During one pass, a worker can wake another that has been looked at, and then fall asleep.
  int quiet_passes = 0;
  until(
      [&] {
        quiet_passes = all_asleep() ? quiet_passes + 1 : 0;
        return quiet_passes == 2;
      },
      where);
}

/// Whether an event is still pending once the workers have done all that they can.
inline bool stays_pending(const event& subject, location where = location::current()) {
  until_workers_sleep(where);
  return !subject.wait_for(std::chrono::seconds(0), where);
}

/// Takes `length` or more. It is only for where that time is itself what the runtime or the test
/// measures, so that any longer time would do as well.
inline void take_time(std::chrono::nanoseconds length) { std::this_thread::sleep_for(length); }

/// Varies the timing of a test that tries many timings, and relies on none of them.
inline void jitter(std::chrono::nanoseconds length) { std::this_thread::sleep_for(length); }

} // namespace quiesce::testing
