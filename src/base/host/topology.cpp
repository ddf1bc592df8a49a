#include "base/host/topology.hpp"

#include <hwloc.h>

#include <cerrno>
#include <memory>
#include <system_error>

namespace quiesce::host {
namespace {

using unique_topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

unique_topology load_caches() {
  hwloc_topology_t made = nullptr;
  if (hwloc_topology_init(&made) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot start hwloc");
  unique_topology topology(made, hwloc_topology_destroy);
  // With devices filtered out, the plug-ins for CUDA, OpenCL and the like return at once.
  hwloc_topology_set_all_types_filter(made, HWLOC_TYPE_FILTER_KEEP_NONE);
  hwloc_topology_set_type_filter(made, HWLOC_OBJ_L1CACHE, HWLOC_TYPE_FILTER_KEEP_ALL);
  hwloc_topology_set_type_filter(made, HWLOC_OBJ_L2CACHE, HWLOC_TYPE_FILTER_KEEP_ALL);
  // On x86 it would otherwise move the calling thread from core to core, to ask each.
  hwloc_topology_set_flags(made, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  if (hwloc_topology_load(made) != 0)
    throw std::system_error(errno, std::generic_category(), "hwloc cannot load the topology");
  return topology;
}

} // namespace

cache_sizes find_cache_sizes() {
  const unique_topology topology = load_caches();
  cache_sizes found;
  if (const hwloc_obj* const cache = hwloc_get_obj_by_type(topology.get(), HWLOC_OBJ_L1CACHE, 0))
    found.line = cache->attr->cache.linesize;
  if (const hwloc_obj* const cache = hwloc_get_obj_by_type(topology.get(), HWLOC_OBJ_L2CACHE, 0))
    found.level_2 = cache->attr->cache.size;
  return found;
}

} // namespace quiesce::host
