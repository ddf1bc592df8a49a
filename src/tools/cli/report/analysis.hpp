// Where a run's time went. Times are in nanoseconds; docs/debugging.md defines the figures.
#pragma once

#include "tools/cli/report/trace.hpp"

namespace quiesce::cli::reporting {

struct lane_use {
  index lane = 0;
  std::size_t tasks = 0;
  double busy = 0;
};

/// One process's CPU, or another of its devices.
struct device_use {
  std::string name;
  /// Without the name of the process.
  std::string device;
  std::size_t tasks = 0;
  /// The tasks that it takes to fill it: the CPU's threads, or 1.
  std::size_t width = 1;
  /// Averaged over its width.
  double busy = 0;
  /// While data is on its way from or to it, and it runs nothing.
  double starved = 0;
  std::vector<lane_use> lanes;
};

struct name_cost {
  std::string name;
  std::size_t tasks = 0;
  double total = 0;
  double longest = 0;
};

struct link_use {
  std::string name;
  std::size_t transfers = 0;
  double bytes = 0;
  double busy = 0;
};

struct analysis {
  double span = 0;
  std::size_t tasks = 0;
  std::size_t failed = 0;
  /// Of one of those.
  std::string failed_name;
  /// The time of all tasks, added up.
  double work = 0;
  /// While no task runs and nothing moves.
  double still = 0;
  std::vector<device_use> devices;
  std::vector<link_use> links;
  /// The costliest first.
  std::vector<name_cost> names;

  /// The chain of dependent tasks whose times add up to the most, in order.
  std::vector<index> path;
  double path_time = 0;
  std::vector<name_cost> path_names;
};

/// Throws `io::error` if the dependencies have a cycle.
analysis analyse(const trace& run);

/// One sentence. It quotes a task's name as it is.
std::string likeliest_limit(const analysis& facts);

} // namespace quiesce::cli::reporting
