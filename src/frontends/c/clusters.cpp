// Clusters for C and Fortran. They are made only with the runtime, which has a status to return.
#include <quiesce/mpi.hpp>
#include <quiesce/quiesce.h>

qs_cluster qs_mpi_world() {
  return {[](void* made, int) { *static_cast<quiesce::cluster*>(made) = quiesce::mpi::world(); },
          0};
}

qs_cluster qs_mpi_over_fortran(int communicator) {
  const auto make = [](void* made, int given) {
    int has_started = 0;
    MPI_Initialized(&has_started);
    if (has_started == 0) throw quiesce::usage_error("a communicator was named before MPI_Init");
    *static_cast<quiesce::cluster*>(made) = quiesce::mpi::over(MPI_Comm_f2c(given));
  };
  return {make, communicator};
}
