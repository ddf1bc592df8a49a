// Reads the numbers of the command line. Errors name `flag`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace quiesce::cli {

/// A decimal number from `least` to the largest `int`, which is also the most that BLAS takes.
int parse_number(std::string_view flag, std::string_view text, int least);

/// Any unsigned 64-bit number.
std::uint64_t parse_seed(std::string_view flag, std::string_view text);

/// A positive, finite duration, with or without a fraction.
double parse_seconds(std::string_view flag, std::string_view text);

/// Positive sizes and inclusive ranges between commas, such as `100,1000:4000:1000`.
std::vector<std::size_t> parse_sizes(std::string_view flag, std::string_view text);

} // namespace quiesce::cli
