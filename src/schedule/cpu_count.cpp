#include "schedule/cpu_count.hpp"

#include "host/limits.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <thread>

namespace quiesce::detail {

std::vector<int> allowed_cores() {
  std::array<cpu_set_t, 8> mask{};
  const bool known = sched_getaffinity(0, sizeof(mask), mask.data()) == 0;
  const auto count = known ? static_cast<std::size_t>(CPU_COUNT_S(sizeof(mask), mask.data()))
                           : std::thread::hardware_concurrency();
  std::vector<int> cores;
  for (int core = 0; cores.size() < count; ++core) {
    if (!known || CPU_ISSET_S(core, sizeof(mask), mask.data())) cores.push_back(core);
  }
  return cores;
}

int usable_cores() {
  static const std::optional<int> quota = host::cgroup_cores();
  const auto allowed = static_cast<int>(allowed_cores().size());
  return std::max(1, std::min(allowed, quota.value_or(allowed)));
}

} // namespace quiesce::detail
