#include "tools/io/host_memory.hpp"

#include "base/host/limits.hpp"
#include "base/text/bytes.hpp"
#include "tools/io/error.hpp"

#include <algorithm>
#include <cstdint>

namespace quiesce::io {

double available_memory() {
  return static_cast<double>(std::min<std::size_t>(host::available_memory(), PTRDIFF_MAX));
}

void require_memory(double bytes, std::string_view what) {
  const double room = available_memory();
  if (bytes > room) {
    throw error("{} needs {} of memory, but only {} is available", what,
                detail::format_bytes(bytes), detail::format_bytes(room));
  }
}

} // namespace quiesce::io
