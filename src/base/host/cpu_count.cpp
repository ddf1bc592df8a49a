#include "base/host/cpu_count.hpp"

#include "base/host/affinity.hpp"
#include "base/host/limits.hpp"

#include <algorithm>

namespace quiesce::detail {

std::vector<int> allowed_cores() { return affinity().cores(); }

int usable_cores() {
  static const std::optional<int> quota = host::cgroup_cores();
  const auto allowed = static_cast<int>(allowed_cores().size());
  return std::max(1, std::min(allowed, quota.value_or(allowed)));
}

} // namespace quiesce::detail
