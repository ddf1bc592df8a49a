// Reads the number in a table's cell, in any country's spelling.
#pragma once

#include <complex>
#include <optional>
#include <string_view>

namespace quiesce::io {

struct spelt_number {
  std::complex<double> value;
  bool complex = false;
  /// A point, a comma, or 0 if the spelling fits either.
  char decimal = 0;
  /// The mark might be between thousands instead, as in 1,234.
  bool doubtful = false;
};

/// Takes what `parse_real` does, a decimal comma, marks between thousands, and complex numbers such
/// as `(1+2j)` and `1-2i`. `decimal` is the decimal mark, or 0 to go by the cell alone.
std::optional<spelt_number> parse_cell(std::string_view cell, char decimal);

/// Whether a digit follows any signs, in ASCII or in another script that people type numbers in.
bool starts_like_a_number(std::string_view cell);

} // namespace quiesce::io
