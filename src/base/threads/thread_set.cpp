#include "base/threads/thread_set.hpp"

#include "base/host/address_space.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <utility>

namespace quiesce::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t usual_stack = std::size_t{8} << 20;
/// For `ulimit -s unlimited`, which the C library takes to mean 2 MiB. Only the pages that are
/// touched cost memory, but all count against `ulimit -v`, `ulimit -d` and strict overcommit.
constexpr std::size_t roomy_stack = std::size_t{64} << 20;
/// A blocked wait asks again several times a second.
constexpr auto refusal_lifetime = 2s;

/// `pthread_create`'s latest result, and when it last failed.
constinit std::atomic<int> last_result{0};
constinit std::atomic<std::chrono::steady_clock::time_point> refused_at{};

std::string describe_limit(decltype(RLIMIT_AS) resource, std::size_t unit) {
  const std::size_t limit = host::ulimit_of(resource);
  return limit == SIZE_MAX ? "unlimited" : std::to_string(limit / unit);
}

void* run_thread(void* body) noexcept {
  (*std::unique_ptr<std::function<void()>>(static_cast<std::function<void()>*>(body)))();
  return nullptr;
}

/// Returns the error number. The thread takes `body` over if it starts.
int create_thread(pthread_t& thread, std::function<void()>* body) noexcept {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  const std::size_t stack = wanted_stack_size();
  const auto create_with = [&](std::size_t size) {
    pthread_attr_setstacksize(&attributes, size);
    return pthread_create(&thread, &attributes, run_thread, body);
  };
  int result = create_with(stack);
  // A limit of many gigabytes is meant for the main thread, and cannot be had for each.
  for (const std::size_t smaller : {roomy_stack, usual_stack}) {
    if (result != 0 && smaller < stack) result = create_with(smaller);
  }
  pthread_attr_destroy(&attributes);
  if (result != 0) refused_at = std::chrono::steady_clock::now();
  return last_result = result;
}

} // namespace

std::size_t wanted_stack_size() noexcept {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  std::size_t stack = 0;
  pthread_attr_getstacksize(&attributes, &stack);
  pthread_attr_destroy(&attributes);
  if (host::ulimit_of(RLIMIT_STACK) != SIZE_MAX) return stack;
  return std::max(stack, host::address_space_is_limited() ? usual_stack : roomy_stack);
}

bool thread_set::start(const char* name, std::function<void()> body) noexcept {
  const std::lock_guard lock(mutex_);
  try {
    thread_list entry(1, pthread_t{});
    auto whole = std::make_unique<std::function<void()>>(
        [this, name, self = entry.begin(), body = std::move(body)] {
          pthread_setname_np(pthread_self(), name);
          affinity_.apply();
          body();
          finish(self);
        });
    if (create_thread(*entry.front(), whole.get()) != 0) return false;
    std::ignore = whole.release();
    running_.splice(running_.end(), entry);
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

// A thread that is ending runs the destructors of the program's thread-locals, which may block. So
// nobody who is in a hurry joins it: the next thread to end does.
void thread_set::finish(thread_list::iterator self) noexcept {
  thread_list earlier;
  {
    const std::lock_guard lock(mutex_);
    if (!*self) return;
    if (detaches_) {
      pthread_detach(**self);
      running_.erase(self);
      return;
    }
    earlier.swap(finished_);
    finished_.splice(finished_.end(), running_, self);
  }
  for (const std::optional<pthread_t>& each : earlier) pthread_join(*each, nullptr);
}

void thread_set::detach_finished() noexcept {
  const std::lock_guard lock(mutex_);
  detaches_ = true;
  for (const std::optional<pthread_t>& each : finished_) pthread_detach(*each);
  finished_.clear();
}

void thread_set::join_all() noexcept {
  std::unique_lock lock(mutex_);
  while (!running_.empty() || !finished_.empty()) {
    thread_list entry;
    thread_list& from = running_.empty() ? finished_ : running_;
    entry.splice(entry.end(), from, from.begin());
    const pthread_t taken = *std::exchange(entry.front(), std::nullopt);
    lock.unlock();
    pthread_join(taken, nullptr);
    lock.lock();
  }
}

bool threads_are_refused() noexcept {
  return last_result != 0 &&
         std::chrono::steady_clock::now() - refused_at.load() < refusal_lifetime;
}

std::string describe_refusal() {
  if (!threads_are_refused()) return {};
  return fmt::format(
      "  The system refuses to start another thread, and each task that waits keeps "
      "one.\n  The limits are ulimit -u {}, -v {}, -d {} and -s {}, and the cgroup's "
      "pids.max.\n",
      describe_limit(RLIMIT_NPROC, 1), describe_limit(RLIMIT_AS, 1024),
      describe_limit(RLIMIT_DATA, 1024), describe_limit(RLIMIT_STACK, 1024));
}

} // namespace quiesce::detail
