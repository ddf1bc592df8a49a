// Takes the place of the unpacker in a build without libarchive, to say so.
#include "tools/io/archive.hpp"
#include "tools/io/error.hpp"

namespace quiesce::io {

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps it.
input expand(input file) {
  throw error("{}: this build cannot unpack it; do that first, or install libarchive-dev and build "
              "again",
              file.name());
}

input open_member(input file, const std::optional<std::string>& /*wanted*/) {
  return expand(std::move(file));
}

} // namespace quiesce::io
