// The processor's cores, caches and NUMA nodes, from hwloc, which is loaded on first use.
//
// Ask only where it pays. hwloc opens all of its plug-ins and their libraries each time that it
// starts, which takes milliseconds and the loader's lock, and only an environment variable can stop
// that. None of them runs here, so no GPU driver starts. Each call loads the topology, and leaves
// nothing of it behind. Without hwloc the results are empty.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace quiesce::host {

/// Those of the first core that the process may use, in bytes. What /sys does not show is 0.
struct cache_sizes {
  std::size_t line = 0;
  std::size_t level_2 = 0;
};
cache_sizes find_cache_sizes();

/// A hardware thread. Each of the other numbers is the same for those that share that thing.
struct processor {
  /// As affinity masks count them.
  int number;
  int core;
  int last_cache;
  int numa_node;
  int package;
};
/// Neighbours are next to one another. `synthetic` describes a machine to stand in for this one, as
/// `HWLOC_SYNTHETIC` would.
std::vector<processor> find_processors(const std::string& synthetic = {});

} // namespace quiesce::host
