// Memory nodes are numbered: the host's memory is 0, and a device's has the device's index.
#pragma once

namespace quiesce::detail {

inline constexpr int host_memory_node = 0;

} // namespace quiesce::detail
