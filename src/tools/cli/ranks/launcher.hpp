// What the environment says about how this process was started.
#pragma once

#include <cstdlib>
#include <string_view>

namespace quiesce::cli {

/// Whether a launcher may have started other ranks. Open MPI's and MPICH's give their number; with
/// PMIx alone, as under Slurm, only MPI can tell.
inline bool launched_with_others() {
  for (const char* const name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* const size = std::getenv(name)) return std::string_view(size) != "1";
  }
  return std::getenv("PMIX_RANK") != nullptr;
}

/// Whether the launcher calls this process rank 0, or there is no launcher.
inline bool launched_first() {
  for (const char* const name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"}) {
    if (const char* const rank = std::getenv(name)) return std::string_view(rank) == "0";
  }
  return true;
}

/// Open MPI gives /dev/null to the ranks that get no input. Others may give a pipe that never ends.
inline bool launcher_ends_unused_input() { return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr; }

} // namespace quiesce::cli
