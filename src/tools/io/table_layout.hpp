// Finds where the numbers of a table start, and how its cells are separated.
#pragma once

#include "tools/io/input.hpp"

namespace quiesce::io {

struct table_layout {
  /// As for `split_cells`.
  char separator = ' ';
  /// The cells before a row's first number. They are empty, unless the rows have labels.
  std::size_t margin = 0;
  bool labelled = false;
  /// The line above the numbers has a name for each column.
  bool named = false;
  /// That line is one cell short, so the first column may be labels.
  bool lacks_corner = false;
  /// The first line of numbers, which has been taken from the file.
  std::string first_row;
};

/// The next line that is not blank or a comment, without a comment at its end.
std::optional<std::string_view> take_row(input& text);

/// Passes over titles and a header. `decimal` is as for `parse_cell`.
table_layout find_layout(input& text, char decimal);

} // namespace quiesce::io
