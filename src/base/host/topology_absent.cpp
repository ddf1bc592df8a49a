// Takes the place of the topology in a build without hwloc's headers.
#include "base/host/topology.hpp"

namespace quiesce::host {

cache_sizes find_cache_sizes() { return {}; }
std::vector<processor> find_processors(const std::string& /*synthetic*/) { return {}; }

} // namespace quiesce::host
