// Clusters over MPI. docs/mpi.md is its manual. Link to quiesce::mpi.
#pragma once

#include <quiesce/error_type.hpp> // IWYU pragma: export
#include <quiesce/quiesce.hpp>    // IWYU pragma: export

#include <mpi.h>

namespace quiesce::mpi {

/// All the ranks of the job. If the program has not started MPI this does, and ends it at exit.
QUIESCE_API cluster world();

/// The ranks of an intracommunicator, which has to live until the runtime has been made. The
/// runtime uses a copy, so its messages never meet the program's.
QUIESCE_API cluster over(MPI_Comm communicator);

} // namespace quiesce::mpi
