// The threads that a runtime has started. They come and go; all are joined in the end.
#pragma once

#include <sched.h>

#include <array>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

namespace quiesce::detail {

class thread_set {
public:
  /// The threads get the affinity of the thread that makes the set, whoever starts them.
  thread_set() noexcept;

  /// Returns false if the system has no thread to give. `name` has at most 15 characters.
  bool start(const char* name, std::function<void()> body) noexcept;
  /// The bodies must have been told to return. Not to be called from one of them.
  void join_all() noexcept;
  /// For exit, when nobody may be left to join them: threads that end, or have ended, are detached.
  void detach_finished() noexcept;

private:
  std::array<cpu_set_t, 8> affinity_{};
  std::mutex mutex_;
  std::list<std::thread> running_;
  std::list<std::thread> finished_;
  bool detaches_ = false;
};

} // namespace quiesce::detail
