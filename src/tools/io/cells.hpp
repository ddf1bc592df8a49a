// Splits a line of a table into its cells.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace quiesce::io {

/// Leaves the cells of `line` in `cells`, without their quotes and padding, and without the empty
/// ones at the end. A space for `separator` stands for any run of blanks.
void split_cells(std::string_view line, char separator, std::vector<std::string>& cells);

} // namespace quiesce::io
