#include "base/host/topology.hpp"

#include "base/loader/shared_library.hpp"

#include <hwloc.h>

#include <memory>

namespace quiesce::host {
namespace {

struct hwloc_api {
  detail::shared_library library{"libhwloc.so.15"};
  QUIESCE_IMPORT(library, hwloc_topology_init);
  QUIESCE_IMPORT(library, hwloc_topology_destroy);
  QUIESCE_IMPORT(library, hwloc_topology_set_flags);
  QUIESCE_IMPORT(library, hwloc_topology_set_synthetic);
  QUIESCE_IMPORT(library, hwloc_topology_load);
  QUIESCE_IMPORT(library, hwloc_get_type_depth);
  QUIESCE_IMPORT(library, hwloc_get_obj_by_depth);
};

/// Throws `device_error`. Devices are filtered out by default, so the plug-ins for CUDA, OpenCL and
/// the like return at once.
class topology {
public:
  explicit topology(const std::string& synthetic = {}) {
    hwloc_topology_t made = nullptr;
    if (api_.hwloc_topology_init(&made) != 0) throw device_error("hwloc cannot start");
    loaded_.reset(made);
    // On x86 it would otherwise move the calling thread from core to core, to ask each.
    api_.hwloc_topology_set_flags(made, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    if ((!synthetic.empty() && api_.hwloc_topology_set_synthetic(made, synthetic.c_str()) != 0) ||
        api_.hwloc_topology_load(made) != 0) {
      throw device_error("hwloc cannot load the topology");
    }
  }

  /// Null if there is none.
  const hwloc_obj* first(hwloc_obj_type_t type) const {
    const int depth = api_.hwloc_get_type_depth(loaded_.get(), type);
    return depth < 0 ? nullptr : api_.hwloc_get_obj_by_depth(loaded_.get(), depth, 0);
  }

private:
  hwloc_api api_;
  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> loaded_{nullptr,
                                                                      api_.hwloc_topology_destroy};
};

processor describe_processor(const hwloc_obj& unit) {
  const auto name = [](const hwloc_obj& each) { return static_cast<int>(each.gp_index); };
  processor found{static_cast<int>(unit.os_index), name(unit), -1, -1, -1};
  for (const hwloc_obj* each = &unit; each; each = each->parent) {
    if (each->type == HWLOC_OBJ_CORE) found.core = name(*each);
    if (each->type >= HWLOC_OBJ_L2CACHE && each->type <= HWLOC_OBJ_L5CACHE)
      found.last_cache = name(*each);
    if (each->type == HWLOC_OBJ_PACKAGE) found.package = name(*each);
    if (each->memory_arity > 0 && found.numa_node < 0) found.numa_node = name(*each);
  }
  return found;
}

} // namespace

cache_sizes find_cache_sizes() try {
  const topology machine;
  cache_sizes found;
  if (const hwloc_obj* const cache = machine.first(HWLOC_OBJ_L1CACHE))
    found.line = cache->attr->cache.linesize;
  if (const hwloc_obj* const cache = machine.first(HWLOC_OBJ_L2CACHE))
    found.level_2 = cache->attr->cache.size;
  return found;
} catch (const device_error&) {
  return {};
}

std::vector<processor> find_processors(const std::string& synthetic) try {
  const topology machine(synthetic);
  std::vector<processor> all;
  for (const hwloc_obj* each = machine.first(HWLOC_OBJ_PU); each; each = each->next_cousin)
    all.push_back(describe_processor(*each));
  return all;
} catch (const device_error&) {
  return {};
}

} // namespace quiesce::host
