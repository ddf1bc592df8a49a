// Numbers, lists and ranges.
#include "tools/cli/numbers.hpp"

#include "base/text/text.hpp"
#include "tools/io/error.hpp"
#include "tools/io/words.hpp"

#include <cmath>
#include <limits>

namespace quiesce::cli {

int parse_number(std::string_view flag, std::string_view text, int least) {
  constexpr int most = std::numeric_limits<int>::max();
  const auto value = io::parse_count(text);
  if (!value || *value > most || static_cast<int>(*value) < least) {
    throw io::error("{}: {} is not a whole number from {} to {}", flag, io::excerpt(text), least,
                    most);
  }
  return static_cast<int>(*value);
}

std::uint64_t parse_seed(std::string_view flag, std::string_view text) {
  if (const auto value = io::parse_count(text)) return *value;
  throw io::error("{}: {} is not a whole number from 0 to {}", flag, io::excerpt(text),
                  std::numeric_limits<std::uint64_t>::max());
}

double parse_seconds(std::string_view flag, std::string_view text) {
  const auto value = io::parse_real(text);
  if (value && *value > 0 && std::isfinite(*value)) return *value;
  throw io::error("{}: {} is not a positive number of seconds", flag, io::excerpt(text));
}

std::vector<std::size_t> parse_sizes(std::string_view flag, std::string_view text) {
  constexpr std::size_t longest = 1'000'000;
  std::vector<std::size_t> sizes;
  for (const std::string_view item : detail::split(text, ',')) {
    const auto parts = detail::split(item, ':');
    const auto bad_range = [&](std::string_view why) {
      return io::error("{}: the range {} {}", flag, io::excerpt(item), why);
    };
    if (parts.size() > 3) throw bad_range("is not FIRST:LAST:STEP");
    if (parts.size() == 3 && io::parse_count(parts[2]) == 0U) throw bad_range("has a zero step");
    const std::size_t first = parse_number(flag, parts[0], 1);
    const std::size_t last = parts.size() > 1 ? parse_number(flag, parts[1], 1) : first;
    const std::size_t step = parts.size() > 2 ? parse_number(flag, parts[2], 1) : 1;
    if (last < first) throw bad_range("ends before it starts");
    if (sizes.size() + ((last - first) / step) >= longest) throw bad_range("has too many values");
    for (std::size_t size = first; size <= last; size += step) sizes.push_back(size);
  }
  return sizes;
}

} // namespace quiesce::cli
