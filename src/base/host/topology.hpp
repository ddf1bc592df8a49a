// The processor's caches, from hwloc. Link `quiesce_topology` for it.
//
// Ask only when the program has asked. hwloc opens all of its plug-ins and their libraries each
// time that it starts, which takes milliseconds and the loader's lock, and only an environment
// variable can stop that. None of them runs here, so no GPU driver starts.
#pragma once

#include <cstddef>

namespace quiesce::host {

/// Those of the first core that the process may use, in bytes. What /sys does not show is 0.
struct cache_sizes {
  std::size_t line = 0;
  std::size_t level_2 = 0;
};

/// Each call loads the topology, and leaves nothing of it behind. Throws `std::system_error`.
cache_sizes find_cache_sizes();

} // namespace quiesce::host
