#include "frontends/linalg/cpu/blas_buffers.hpp"

#include "base/host/address_space.hpp"
#include "base/threads/thread_id.hpp"

#include <quiesce/error.hpp>

#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <mutex>
#include <sstream>
#include <thread>
#include <utility>
#include <vector>

// OpenBLAS exports these, but its headers have only the first. They are null with another BLAS.
extern "C" {
[[gnu::weak]] char* openblas_get_config();
[[gnu::weak]] int openblas_get_parallel();
[[gnu::weak, gnu::visibility("default")]] void* blas_memory_alloc(int);
[[gnu::weak, gnu::visibility("default")]] void blas_memory_free(void*);
/// The size of its pool of threads, with the caller, and whether that pool is running.
[[gnu::weak, gnu::visibility("default")]] extern int blas_num_threads;
[[gnu::weak, gnu::visibility("default")]] extern int blas_server_avail;
}

namespace quiesce::linalg {
namespace {

/// With a page or so, this is the size on x86-64. Most other processors have smaller ones.
constexpr std::size_t buffer_bytes = std::size_t{129} << 20;
/// The first buffer leaves so much, for the stacks of the workers that are to use it.
constexpr std::size_t spare_bytes = std::size_t{31} << 20;

bool is_openblas() noexcept { return openblas_get_config != nullptr; }

bool has_blas_pool() noexcept { return &blas_num_threads != nullptr && blas_num_threads > 1; }

/// Whether the thread of this folder in /proc could run, but has had less than one tick of the
/// clock.
bool is_starting(const std::filesystem::path& thread) {
  std::string line;
  std::getline(std::ifstream(thread / "stat"), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  char state = 0;
  fields >> state;
  for (int skipped = 0; skipped < 10; ++skipped) fields >> line;
  long in_user_mode = 0;
  long in_kernel = 0;
  fields >> in_user_mode >> in_kernel;
  return fields && (state == 'R' || state == 'D') && in_user_mode + in_kernel == 0;
}

/// The first thing that each thread of OpenBLAS's pool does is to take a buffer for good. On a busy
/// machine one may start so late that it would take ours.
void let_blas_pool_start() noexcept try {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 2s;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    if (thread.path().filename() == std::to_string(detail::kernel_thread_id())) continue;
    while (is_starting(thread) && std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(1ms);
  }
} catch (const std::exception&) { // NOLINT(bugprone-empty-catch): most likely they have started.
}

class buffer_table {
public:
  /// It is never destroyed: tasks that are finished at exit still use it.
  static buffer_table& instance() {
    static buffer_table& table = *new buffer_table;
    return table;
  }

  void map(std::size_t threads) noexcept {
    const bool rationed = host::memory_is_rationed();
    const std::lock_guard lock(mutex_);
    if (lacks_locks_ && threads > 1 && !std::exchange(has_warned_, true)) {
      std::fputs(
          "quiesce: this OpenBLAS is a serial build, which is not thread-safe, so tasks take "
          "turns in it. Do not call it yourself while they run. A threaded build is faster\n",
          stderr);
    }
    if (std::exchange(rationed_, rationed) && !rationed) turn_ended_.notify_all();
    grow(rationed ? std::min(threads, free_slots()) : 1);
  }

  void require() {
    const std::lock_guard lock(mutex_);
    require_one();
  }

  void enter() {
    std::unique_lock lock(mutex_);
    require_one();
    turn_ended_.wait(lock, [&] { return callers_ < (rationed_ ? mapped_ : free_slots()); });
    ++callers_;
  }

  void leave() noexcept {
    const std::lock_guard lock(mutex_);
    --callers_;
    turn_ended_.notify_one();
  }

private:
  buffer_table() {
    constexpr const char* key = "MAX_THREADS=";
    if (const char* const found = std::strstr(openblas_get_config(), key))
      most_threads_ = std::strtoul(found + std::strlen(key), nullptr, 10);
    held_.reserve(slots());
    pthread_atfork([] { instance().mutex_.lock(); }, [] { instance().mutex_.unlock(); },
                   [] { instance().start_child(); });
  }

  std::size_t slots() const noexcept { return std::max<std::size_t>(50, 2 * most_threads_); }

  /// Each thread of OpenBLAS's own pool keeps a slot, and one is left to the program.
  std::size_t free_slots() const noexcept {
    if (lacks_locks_) return 1;
    const std::size_t pool = &blas_num_threads ? std::max(blas_num_threads, 1) : most_threads_;
    return slots() - std::min(pool, slots() / 2);
  }

  /// Taking several buffers at once makes OpenBLAS map the missing ones, which it then keeps. A
  /// caller inside BLAS would find none free meanwhile, so this is done only while there is no
  /// caller.
  void grow(std::size_t wanted) noexcept {
    const auto has_room = [&] {
      return host::could_map(mapped_ == 0 ? buffer_bytes + spare_bytes
                                          : (mapped_ + 2) * buffer_bytes);
    };
    if (callers_ > 0) return;
    if (mapped_ == 0 && has_blas_pool() && host::memory_is_rationed()) let_blas_pool_start();
    for (; mapped_ < wanted && has_room(); ++mapped_) {
      while (blas_memory_alloc && blas_memory_free && held_.size() <= mapped_)
        held_.push_back(blas_memory_alloc(0));
    }
    for (void* const buffer : held_) blas_memory_free(buffer);
    held_.clear();
  }

  void require_one() {
    if (mapped_ == 0) grow(1);
    if (mapped_ > 0) return;
    throw out_of_memory(
        fmt::format("the limit on memory leaves no room for BLAS, which needs {} MiB; raise it "
                    "(ulimit -v or -d){}",
                    (buffer_bytes + spare_bytes) >> 20,
                    has_blas_pool() ? ", or set OPENBLAS_NUM_THREADS=1, since each of OpenBLAS's "
                                      "own threads takes about as much"
                                    : ""));
  }

  /// The callers and the waiters are not in the child, and the callers' buffers never come back.
  void start_child() noexcept {
    mapped_ -= std::min(mapped_, std::exchange(callers_, 0));
    std::construct_at(&turn_ended_);
    mutex_.unlock();
  }

  std::size_t most_threads_ = 1;
  /// A serial build may give one buffer to two callers, and does not say whether it has locks.
  const bool lacks_locks_ = openblas_get_parallel && openblas_get_parallel() == 0;
  /// Guards the rest.
  std::mutex mutex_;
  std::condition_variable turn_ended_;
  bool rationed_ = false;
  bool has_warned_ = false;
  /// OpenBLAS has at least so many buffers for us.
  std::size_t mapped_ = 0;
  std::size_t callers_ = 0;
  /// Empty outside `grow`, which must not need the heap.
  std::vector<void*> held_;
};

/// OpenBLAS's own threads ask for their buffers as it is loaded. One that is refused never ends,
/// and OpenBLAS's destructor, which runs after this one, would wait for it.
[[gnu::destructor]] void abandon_starved_blas_threads() noexcept {
  if (&blas_server_avail && host::memory_is_rationed()) blas_server_avail = 0;
}

} // namespace

void map_blas_buffers(std::size_t threads) noexcept {
  if (is_openblas()) buffer_table::instance().map(threads);
}

void require_blas_buffer() {
  if (is_openblas()) buffer_table::instance().require();
}

blas_guard::blas_guard() {
  if (is_openblas()) buffer_table::instance().enter();
}

blas_guard::~blas_guard() {
  if (is_openblas()) buffer_table::instance().leave();
}

} // namespace quiesce::linalg
