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

} // namespace quiesce::cli
