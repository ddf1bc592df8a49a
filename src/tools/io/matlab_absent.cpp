// Takes the place of the reader of .mat files in a build without matio, to say so.
#include "tools/io/error.hpp"
#include "tools/io/matlab.hpp"

namespace quiesce::io {

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps it.
std::unique_ptr<reader> open_matlab(input file, const std::optional<std::string>& /*wanted*/) {
  throw error("{}: this build cannot read MATLAB files; install libmatio-dev and build again",
              file.name());
}

} // namespace quiesce::io
