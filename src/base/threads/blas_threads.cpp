#include "base/threads/blas_threads.hpp"

#include "base/loader/loaded_objects.hpp"
#include "base/sync/spin_lock.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

namespace quiesce::detail {
namespace {

/// How one library's number of threads is read and changed.
struct thread_count {
  int get() const noexcept { return get_wide ? static_cast<int>(get_wide()) : get_plain(); }
  void set(int count) const noexcept { set_wide ? set_wide(count) : set_plain(count); }

  bool is_per_thread = false;
  int (*get_plain)() = nullptr;
  void (*set_plain)(int) = nullptr;
  /// BLIS has these instead, and MKL the last.
  std::int64_t (*get_wide)() = nullptr;
  void (*set_wide)(std::int64_t) = nullptr;
  int (*exchange)(int) = nullptr;
};

struct blas_library {
  /// Set once, before its bit of `adopted`.
  thread_count count;
  /// These two belong to the lock.
  int holders = 0;
  int application_threads = 1;
  /// Odd while the count is 1 only because we have lowered it. Changed under the lock.
  std::atomic<unsigned> changes{0};
};

constinit std::array<blas_library, serial_blas_scope::kinds> libraries;
constinit std::atomic<unsigned> adopted{0};
constinit spin_lock lock;

/// Needs the lock.
void restore(blas_library& library) noexcept {
  if (library.changes % 2 == 0) return;
  // If it is not 1 any more, the application has set it meanwhile.
  if (library.count.get() == 1) library.count.set(library.application_threads);
  ++library.changes;
}

[[maybe_unused]] const int fork_handlers =
    pthread_atfork([] { lock.lock(); }, [] { lock.unlock(); },
                   [] {
                     // The holders' threads are not in the child.
                     for (blas_library& each : libraries) {
                       each.holders = 0;
                       restore(each);
                     }
                     lock.unlock();
                   });

template <class Function> bool look_up(void* library, const char* name, Function*& into) noexcept {
  into = reinterpret_cast<Function*>(dlsym(library, name));
  return into != nullptr;
}

std::optional<thread_count> count_of_openblas(void* library) noexcept {
  int (*threading)() = nullptr;
  if (!look_up(library, "openblas_get_parallel", threading)) return {};
  constexpr int openmp = 2;
  thread_count count{.is_per_thread = true};
  if (threading() == openmp && look_up(library, "omp_get_max_threads", count.get_plain) &&
      look_up(library, "omp_set_num_threads", count.set_plain))
    return count;
  count.is_per_thread = false;
  if (look_up(library, "openblas_get_num_threads", count.get_plain) &&
      look_up(library, "openblas_set_num_threads", count.set_plain))
    return count;
  return {};
}

std::optional<thread_count> count_of_pypi_openblas(void* library) noexcept {
  thread_count count;
  if (look_up(library, "scipy_openblas_get_num_threads", count.get_plain) &&
      look_up(library, "scipy_openblas_set_num_threads", count.set_plain))
    return count;
  return {};
}

std::optional<thread_count> count_of_mkl(void* library) noexcept {
  thread_count count{.is_per_thread = true};
  if (look_up(library, "MKL_Set_Num_Threads_Local", count.exchange)) return count;
  return {};
}

// The count is the process's in 0.9, and each thread's in 2.0 and in AMD's builds.
std::optional<thread_count> count_of_blis(void* library) noexcept try {
  thread_count count;
  if (!look_up(library, "bli_thread_get_num_threads", count.get_wide) ||
      !look_up(library, "bli_thread_set_num_threads", count.set_wide))
    return {};
  if (const int before = count.get(); before > 0) {
    std::thread([&] { count.set(before + 1); }).join();
    count.is_per_thread = count.get() == before;
    if (!count.is_per_thread) count.set(before);
  }
  return count;
} catch (const std::exception&) {
  return {};
}

struct blas_kind {
  /// What its file's name has in it.
  const char* file;
  std::optional<thread_count> (*count_of)(void*) noexcept;
};
constexpr std::array<blas_kind, serial_blas_scope::kinds> known{
    {{"blas", count_of_openblas},
     // The copies inside NumPy and SciPy have a hash in their names.
     {"libscipy_openblas.so", count_of_pypi_openblas},
     {"mkl", count_of_mkl},
     {"blis", count_of_blis}}};

bool adopt(std::size_t kind, void* library) noexcept {
  const std::optional<thread_count> count = known[kind].count_of(library);
  if (!count) return false;
  const std::lock_guard guard(lock);
  if ((adopted >> kind) % 2 == 0) libraries[kind].count = *count;
  adopted |= 1U << kind;
  return true;
}

/// Whether this has become a holder.
bool hold_down(blas_library& library) noexcept {
  // An application that has set it to 1 itself costs its tasks no lock.
  const unsigned seen = library.changes;
  if (seen % 2 == 0 && library.count.get() <= 1 && library.changes == seen) return false;
  const std::lock_guard guard(lock);
  if (const int threads = library.count.get(); threads > 1) {
    library.application_threads = threads;
    library.changes += library.changes % 2 == 0 ? 1 : 0;
    library.count.set(1);
  }
  ++library.holders;
  return true;
}

} // namespace

void find_blas() noexcept {
  for (std::size_t kind = 0; kind < known.size(); ++kind) {
    if ((adopted >> kind) % 2 == 1 || adopt(kind, RTLD_DEFAULT)) continue;
    // A plug-in or a Python module may have loaded it privately.
    for (const std::string& name : libraries_named(known[kind].file)) {
      void* const library = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
      if (library && adopt(kind, library)) break; // It stays open, since we keep its functions.
      if (library) dlclose(library);
    }
  }
}

serial_blas_scope::serial_blas_scope() noexcept {
  const unsigned present = adopted.load(std::memory_order_acquire);
  for (std::size_t kind = 0; (present >> kind) != 0; ++kind) {
    if ((present >> kind) % 2 == 0) continue;
    const thread_count& count = libraries[kind].count;
    if (count.exchange) {
      before_[kind] = count.exchange(1);
    } else if (count.is_per_thread) {
      before_[kind] = count.get();
      if (before_[kind] <= 1) continue;
      count.set(1);
    } else if (!hold_down(libraries[kind])) {
      continue;
    }
    entered_ |= 1U << kind;
  }
}

// The thread may be the program's, so its own counts are put back too.
serial_blas_scope::~serial_blas_scope() {
  for (std::size_t kind = 0; (entered_ >> kind) != 0; ++kind) {
    if ((entered_ >> kind) % 2 == 0) continue;
    blas_library& library = libraries[kind];
    if (library.count.exchange) {
      library.count.exchange(before_[kind]);
    } else if (library.count.is_per_thread) {
      library.count.set(before_[kind]);
    } else {
      const std::lock_guard guard(lock);
      library.holders = std::max(library.holders - 1, 0); // A task may have forked.
      if (library.holders == 0) restore(library);
    }
  }
}

} // namespace quiesce::detail
