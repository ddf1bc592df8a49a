// Whether the system may refuse to map memory, which some libraries do not survive.
#pragma once

#include <sys/mman.h>
#include <sys/resource.h>

#include <cstddef>
#include <cstdint>
#include <fstream>

namespace quiesce::host {

/// The soft limit on `resource`, or `SIZE_MAX` if there is none.
inline std::size_t ulimit_of(decltype(RLIMIT_AS) resource) noexcept {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur
                                                                             : SIZE_MAX;
}

/// Whether `ulimit -v` or `ulimit -d` is set.
inline bool address_space_is_limited() noexcept {
  return ulimit_of(RLIMIT_AS) != SIZE_MAX || ulimit_of(RLIMIT_DATA) != SIZE_MAX;
}

/// The same, or a limit on what may be committed. Without one, Linux refuses only what is absurdly
/// large.
inline bool memory_is_rationed() noexcept {
  static const bool never_overcommits =
      std::ifstream("/proc/sys/vm/overcommit_memory").get() == '2';
  return never_overcommits || address_space_is_limited();
}

inline bool could_map(std::size_t bytes) noexcept {
  void* const trial = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

} // namespace quiesce::host
