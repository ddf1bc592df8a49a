#include "array/host_limits.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <fstream>

namespace quiesce::arrays {

std::size_t host_capacity(std::size_t wanted) noexcept {
  static std::size_t known = 0;
  struct sysinfo info{};
  if (wanted > known && sysinfo(&info) == 0)
    known = (info.totalram + info.totalswap) * info.mem_unit;
  return known;
}

bool memory_is_rationed() noexcept {
  static const bool never_overcommits =
      std::ifstream("/proc/sys/vm/overcommit_memory").get() == '2';
  const auto is_limited = [](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  };
  return never_overcommits || is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA);
}

bool could_allocate(std::size_t bytes) noexcept {
  void* const trial = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

} // namespace quiesce::arrays
