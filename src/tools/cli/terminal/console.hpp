// Where the command's results are printed. Rank 0 prints for all.
#pragma once

#include "tools/cli/ranks/launcher.hpp"
#include "tools/cli/ranks/ranks.hpp"
#include "tools/io/output_file.hpp"

#include <sys/stat.h>

#include <string_view>

namespace quiesce::cli {

/// Without MPI, a rank cannot tell whether rank 0 was asked the same. It takes that for granted
/// unless its output goes to a file, which would be left empty.
inline bool prints() {
  if (ranks::count() > 1) return ranks::own() == 0;
  struct stat out{};
  return launched_first() || !ranks::stays_apart() ||
         (fstat(STDOUT_FILENO, &out) == 0 && S_ISREG(out.st_mode));
}

/// Writes to standard output at once, and throws if that fails.
inline void print(std::string_view text) {
  if (prints()) io::write_fully(STDOUT_FILENO, text, "standard output");
}

/// The same for standard error.
inline void print_aside(std::string_view text) {
  if (prints()) io::write_fully(STDERR_FILENO, text, "standard error");
}

} // namespace quiesce::cli
