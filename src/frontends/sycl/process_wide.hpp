// State that the whole process shares. It is never destroyed, so the destructors of globals may use
// it, and a forked child finds its lock free.
#pragma once

#include <pthread.h>

#include <mutex>

namespace sycl::detail {

/// The one `T`, locked for as long as this lives. If `T` has `after_fork`, the child calls it.
template <class T> class process_wide {
public:
  process_wide() : lock_(shared().mutex) {}

  T* operator->() const noexcept { return &shared().value; }

private:
  struct guarded {
    std::mutex mutex;
    T value;
  };

  static guarded& shared() {
    static guarded* const instance = [] {
      auto* const made = new guarded;
      pthread_atfork([] { shared().mutex.lock(); }, [] { shared().mutex.unlock(); },
                     [] {
                       if constexpr (requires(T state) { state.after_fork(); })
                         shared().value.after_fork();
                       shared().mutex.unlock();
                     });
      return made;
    }();
    return *instance;
  }

  std::lock_guard<std::mutex> lock_;
};

} // namespace sycl::detail
