// Which processor this is.
//
// Every runtime names its CPU when it starts, so this reads the first entry of /proc/cpuinfo and no
// more. hwloc has the name too, but takes fifty times as long to give it: see `topology.hpp`.
#pragma once

#include <filesystem>
#include <string>

namespace quiesce::host {

/// What the kernel does not tell, as on most ARM machines, is empty or 0.
struct cpu_identity {
  std::string model;
  /// Such as `GenuineIntel`.
  std::string vendor;
  /// The clock rate at this moment.
  unsigned megahertz = 0;
};

/// `root` stands for `/`.
cpu_identity identify_cpu(const std::filesystem::path& root = "/");

} // namespace quiesce::host
