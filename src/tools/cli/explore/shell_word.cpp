// Single quotes, and printf for what a terminal would not show: not every shell has $'...'.
#include "tools/cli/explore/shell_word.hpp"

#include "tools/cli/numbers.hpp"
#include "tools/io/error.hpp"

#include <algorithm>

namespace quiesce::cli {
namespace {

/// Not `=`, which would turn a program's name into an assignment.
bool is_plain(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
         std::string_view("+,-./:@_").find(c) != std::string_view::npos;
}

} // namespace

std::string shell_word(std::string_view text) {
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  const bool printable = std::ranges::all_of(
      split(text, '\n'), [](std::string_view line) { return io::one_line(line) == line; });
  std::string word = "'";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '\'') {
      word += R"('\'')";
    } else if (printable || c == '\n' || (byte >= 0x20 && byte < 0x7f)) {
      word += c;
    } else {
      word += fmt::format(R"sh('"$(printf '\{:03o}')"')sh", byte);
    }
  }
  return word + '\'';
}

} // namespace quiesce::cli
