#include "base/text/bytes.hpp"

#include <fmt/format.h>

#include <array>

namespace quiesce::detail {

std::string format_bytes(double bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.4g} {}", bytes, units[unit]);
}

std::string describe_bytes(std::size_t bytes) {
  const std::string rounded = format_bytes(static_cast<double>(bytes));
  return bytes < 1024 ? rounded : fmt::format("{} ({} bytes)", rounded, bytes);
}

} // namespace quiesce::detail
