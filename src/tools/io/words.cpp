// Each parser tries the plain spelling first, and rewrites the rare ones into it.
#include "tools/io/words.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

namespace quiesce::io {
namespace {

constexpr std::string_view no_break_space = "\xc2\xa0";
constexpr std::string_view minus_sign = "\xe2\x88\x92";

/// The bytes of the blank that starts `text`, or 0. DOS ends a file with Ctrl-Z.
std::size_t blank_length(std::string_view text) {
  const char c = text[0];
  if (c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == '\x1a') return 1;
  return c == no_break_space[0] && text.starts_with(no_break_space) ? no_break_space.size() : 0;
}

template <class T> std::errc parse_whole_word(std::string_view word, T& value) {
  const auto [end, status] = std::from_chars(word.data(), word.data() + word.size(), value);
  return end == word.data() + word.size() ? status : std::errc::invalid_argument;
}

std::string plain_spelling(std::string_view word) {
  std::string text(word);
  for (std::size_t at = 0; (at = text.find(minus_sign, at)) != std::string::npos;) {
    text.replace(at, minus_sign.size(), 1, '-');
  }
  if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);
  std::ranges::replace_if(text, [](char c) { return c == 'd' || c == 'D'; }, 'e');
  // Fortran leaves the letter out of an exponent of three digits.
  const std::size_t sign = text.find_last_of("+-");
  if (sign != std::string::npos && sign + 4 == text.size() && text.find('.') < sign &&
      text.find_first_of("eE") == std::string::npos) {
    text.insert(sign, 1, 'e');
  }
  return text;
}

} // namespace

std::string_view take_word(std::string_view& line) {
  while (!line.empty() && blank_length(line) > 0) line.remove_prefix(blank_length(line));
  std::size_t length = 0;
  while (length < line.size() && blank_length(line.substr(length)) == 0) ++length;
  const std::string_view word = line.substr(0, length);
  line.remove_prefix(length);
  return word;
}

std::optional<double> parse_real(std::string_view word) {
  double value = 0;
  if (parse_whole_word(word, value) == std::errc{}) return value;
  const std::string text = plain_spelling(word);
  const std::errc status = parse_whole_word(text, value);
  if (status == std::errc{}) return value;
  // from_chars does not say whether it was too large or too small.
  if (status == std::errc::result_out_of_range) return std::strtod(text.c_str(), nullptr);
  return {};
}

std::optional<std::size_t> parse_count(std::string_view word) {
  std::size_t count = 0;
  if (parse_whole_word(word, count) == std::errc{}) return count;
  const auto value = parse_real(word);
  if (!value || *value < 0 || *value > 0x1p53 || *value != std::floor(*value)) return {};
  return static_cast<std::size_t>(*value);
}

} // namespace quiesce::io
