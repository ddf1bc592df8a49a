// Decides where a runtime's workers run on a large machine, whom each steals from, and where a task
// is near its data. It only decides: it needs no thread, and no such machine.
#pragma once

#include "base/host/topology.hpp"
#include "engine/graph/datum.hpp"

#include <vector>

namespace quiesce::detail {

struct worker_place {
  int processor;
  /// Its NUMA node, among the layout's.
  int domain;
  /// The other slots, nearest first. The first `neighbours` of them are in its domain.
  std::vector<std::uint16_t> victims;
  std::size_t neighbours;
};

/// Empty if the workers are left to the kernel.
struct worker_layout {
  /// By slot.
  std::vector<worker_place> places;
  /// The processors of each domain that the process may use.
  std::vector<std::vector<int>> domains;
};

/// Gives each core among `allowed` a worker before any gets a second. With fewer workers than cores
/// the machine is shared, and other processes would choose the same cores, so the layout is empty.
/// So it is if all the cores are equally near.
worker_layout lay_out_workers(const std::vector<host::processor>& machine,
                              const std::vector<int>& allowed, int workers);
/// The same for this machine and the calling thread. It asks hwloc only if the machine is large.
worker_layout lay_out_workers(int workers);

/// The domain that has most of a task's data, with what it writes counted twice; or `no_domain` if
/// that is too little to be worth moving the task for.
int domain_of_data(const node& task) noexcept;

} // namespace quiesce::detail
