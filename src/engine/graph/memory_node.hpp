// Memory nodes are numbered: the host's memory is 0, and a device's has the device's index.
#pragma once

namespace quiesce::detail {

inline constexpr int host_memory_node = 0;

/// Within the host, a domain is a NUMA node that a runtime has workers on.
inline constexpr int no_domain = -1;

} // namespace quiesce::detail
