#include "frontends/array/storage/host_limits.hpp"

#include <sys/sysinfo.h>

namespace quiesce::arrays {

std::size_t host_capacity(std::size_t wanted) noexcept {
  static std::size_t known = 0;
  struct sysinfo info{};
  if (wanted > known && sysinfo(&info) == 0)
    known = (info.totalram + info.totalswap) * info.mem_unit;
  return known;
}

} // namespace quiesce::arrays
