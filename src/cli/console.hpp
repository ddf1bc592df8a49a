// Where the command's results are printed. Rank 0 speaks for all.
#pragma once

#include "cli/ranks.hpp"
#include "io/output_file.hpp"

#include <string_view>

namespace quiesce::cli {

/// Writes to standard output at once, and throws if that fails.
inline void print(std::string_view text) {
  if (ranks::own() == 0) io::write_fully(STDOUT_FILENO, text, "standard output");
}

/// The same for standard error.
inline void print_aside(std::string_view text) {
  if (ranks::own() == 0) io::write_fully(STDERR_FILENO, text, "standard error");
}

} // namespace quiesce::cli
