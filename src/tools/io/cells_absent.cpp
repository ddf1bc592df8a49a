// Takes the place of the splitter of tables in a build without libcsv, to say so.
#include "tools/io/cells.hpp"
#include "tools/io/error.hpp"

namespace quiesce::io {

void split_cells(std::string_view line, char /*separator*/, std::vector<std::string>& /*cells*/) {
  throw error("{} is no Matrix Market header, and this build cannot read tables; install "
              "libcsv-dev and build again",
              excerpt(line));
}

} // namespace quiesce::io
