// Splits a line of text into words, and reads numbers as people and Fortran write them.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace quiesce::io {

/// Removes the first word from `line` and returns it; it is empty if there is none.
std::string_view take_word(std::string_view& line);

/// The nearest double to a decimal number such as `+1.5`, `1.0D+00` or `0.1-100`. What is too large
/// gives infinity; `nan` and `inf` give those.
std::optional<double> parse_real(std::string_view word);

/// A whole number that is not negative, also when it is written as `+3`, `3.0` or `3e0`.
std::optional<std::size_t> parse_count(std::string_view word);

} // namespace quiesce::io
