// How much memory the process may still take.
#pragma once

#include <string>
#include <string_view>

namespace quiesce::io {

/// Bytes that can be taken without swapping, or passing `ulimit -v` or the limit of any enclosing
/// cgroup; infinity if nothing says. `root` is put before the paths under /proc and /sys.
double available_memory(const std::string& root = "");

/// Throws "`what` needs ... of memory, but ..." unless `bytes` are available.
void require_memory(double bytes, std::string_view what);

/// Such as "1.5 GiB".
std::string format_bytes(double bytes);

} // namespace quiesce::io
