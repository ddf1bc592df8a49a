#include "tools/cli/report/units.hpp"

#include <fmt/format.h>

#include <initializer_list>

namespace quiesce::cli::reporting {
namespace {

/// Each unit is a thousand of the one before.
std::string in_units(double value, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1e3;
  const int decimals = unit == units.begin() || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, *unit);
}

} // namespace

std::string show_time(double nanoseconds) { return in_units(nanoseconds, {"ns", "µs", "ms", "s"}); }
std::string show_bytes(double bytes) { return in_units(bytes, {"B", "kB", "MB", "GB", "TB"}); }

std::string show_share(double part, double whole) {
  return fmt::format("{:.0f}%", whole > 0 ? 100 * part / whole : 0);
}

std::string show_count(std::size_t count) {
  if (count < 1000) return std::to_string(count);
  return fmt::format("{},{:03}", show_count(count / 1000), count % 1000);
}

std::string show_count(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", show_count(count), noun, count == 1 ? "" : "s");
}

} // namespace quiesce::cli::reporting
