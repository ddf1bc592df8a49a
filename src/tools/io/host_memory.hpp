// How much memory the process may still take.
#pragma once

#include <string_view>

namespace quiesce::io {

/// Bytes that can be taken without swapping, or passing a `ulimit` or the limit of a cgroup.
double available_memory();

/// Throws "`what` needs ... of memory, but ..." unless `bytes` are available.
void require_memory(double bytes, std::string_view what);

} // namespace quiesce::io
