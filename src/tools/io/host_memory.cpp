#include "tools/io/host_memory.hpp"

#include "base/host/limits.hpp"
#include "tools/io/error.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace quiesce::io {

double available_memory() {
  return static_cast<double>(std::min<std::size_t>(host::available_memory(), PTRDIFF_MAX));
}

void require_memory(double bytes, std::string_view what) {
  const double room = available_memory();
  if (bytes > room) {
    throw error("{} needs {} of memory, but only {} is available", what, format_bytes(bytes),
                format_bytes(room));
  }
}

std::string format_bytes(double bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.4g} {}", bytes, units[unit]);
}

} // namespace quiesce::io
