#include "sync/thread_set.hpp"

#include <pthread.h>

#include <exception>

namespace quiesce::detail {

thread_set::thread_set() noexcept { sched_getaffinity(0, sizeof(affinity_), affinity_.data()); }

bool thread_set::start(const char* name, std::function<void()> body) noexcept {
  // A thread that is ending runs the destructors of the program's thread-locals, which may block.
  // So nobody who is in a hurry joins it: the next thread to end does.
  const std::lock_guard lock(mutex_);
  try {
    std::list<std::thread> entry(1);
    entry.front() = std::thread([this, name, self = entry.begin(), body = std::move(body)] {
      pthread_setname_np(pthread_self(), name);
      sched_setaffinity(0, sizeof(affinity_), affinity_.data());
      body();
      std::list<std::thread> earlier;
      {
        const std::lock_guard ending(mutex_);
        if (!self->joinable()) return; // join_all has taken it.
        if (detaches_) {
          self->detach();
          running_.erase(self);
          return;
        }
        earlier.swap(finished_);
        finished_.splice(finished_.end(), running_, self);
      }
      for (std::thread& each : earlier) each.join();
    });
    running_.splice(running_.end(), entry);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

void thread_set::detach_finished() noexcept {
  const std::lock_guard lock(mutex_);
  detaches_ = true;
  for (std::thread& each : finished_) each.detach();
  finished_.clear();
}

void thread_set::join_all() noexcept {
  std::unique_lock lock(mutex_);
  while (!running_.empty() || !finished_.empty()) {
    std::list<std::thread> entry;
    auto& from = running_.empty() ? finished_ : running_;
    entry.splice(entry.end(), from, from.begin());
    std::thread taken = std::move(entry.front());
    lock.unlock();
    taken.join();
    lock.lock();
  }
}

} // namespace quiesce::detail
