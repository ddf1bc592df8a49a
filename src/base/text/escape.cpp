#include "base/text/escape.hpp"

#include "base/text/text.hpp"

#include <boost/locale/utf.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace quiesce::detail {
namespace {

namespace utf = boost::locale::utf;

struct character {
  /// `utf::illegal` for a byte that starts no character.
  utf::code_point code;
  std::string_view bytes;
};

/// Removes the first character from `text`, which is not empty.
character take_character(std::string_view& text) {
  std::string_view::iterator end = text.begin();
  const utf::code_point code = utf::utf_traits<char>::decode(end, text.end());
  const character taken = utf::is_valid_codepoint(code)
                              ? character{code, {text.begin(), end}}
                              : character{utf::illegal, text.substr(0, 1)};
  text.remove_prefix(taken.bytes.size());
  return taken;
}

bool is_printable(utf::code_point code) {
  const bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool separator_or_direction = code >= 0x2028 && code <= 0x202e;
  return code != utf::illegal && !control && !separator_or_direction;
}

bool needs_no_quotes(std::string_view word) {
  // Outside an option, `=` could turn a program's name into an assignment.
  const std::string_view signs = word.starts_with('-') ? "+,-./:@_=" : "+,-./:@_";
  return !word.empty() && std::ranges::all_of(word, [signs](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           signs.find(c) != std::string_view::npos;
  });
}

} // namespace

std::string one_line(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto [code, bytes] = take_character(text);
    if (is_printable(code)) {
      result += bytes;
    } else if (code == '\n') {
      result += "\\n";
    } else if (code == '\t') {
      result += "\\t";
    } else {
      for (const char c : bytes) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    }
  }
  return result;
}

std::string json_string(std::string_view text, std::string_view also_escaped) {
  std::string result = "\"";
  while (!text.empty()) {
    const auto [code, bytes] = take_character(text);
    if (code == utf::illegal) {
      result += "\\ufffd";
    } else if (code < 0x20 || also_escaped.find(bytes[0]) != std::string_view::npos) {
      result += fmt::format("\\u{:04x}", code);
    } else {
      if (code == '"' || code == '\\') result += '\\';
      result += bytes;
    }
  }
  return result + '"';
}

// Single quotes, and printf for what a terminal would not show: not every shell has $'...'.
std::string shell_word(std::string_view text) {
  if (needs_no_quotes(text)) return std::string(text);
  const bool printable = std::ranges::all_of(
      split(text, '\n'), [](std::string_view line) { return one_line(line) == line; });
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

} // namespace quiesce::detail
