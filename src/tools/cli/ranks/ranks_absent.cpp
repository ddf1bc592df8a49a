// The ranks in a build without MPI: there is one.
#include "tools/cli/ranks/launcher.hpp"
#include "tools/cli/ranks/ranks.hpp"
#include "tools/io/error.hpp"

namespace quiesce::cli::ranks {

void join() {
  if (launched_with_others()) throw io::error("this build has no MPI, so it runs as one rank only");
}

bool stays_apart() { return launched_with_others(); }
int own() noexcept { return 0; }
int count() noexcept { return 1; }
int on_this_node() noexcept { return 1; }
quiesce::cluster cluster() { return {}; }
void broadcast(std::span<std::byte> /*bytes*/) {}
void checkpoint() {}
job_status conclude(int status, failure_origin /*origin*/) { return {status, true}; }
void leave() {}

} // namespace quiesce::cli::ranks
