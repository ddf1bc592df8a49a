add_library(quiesce_mpi SHARED lifetime.cpp mpi_transport.cpp)
quiesce_public_library(quiesce_mpi mpi)
set_target_properties(quiesce_mpi PROPERTIES OUTPUT_NAME quiesce-mpi)
target_link_libraries(quiesce_mpi PUBLIC quiesce MPI::MPI_CXX PRIVATE fmt::fmt)
# Its exit handler outlives any plug-in that loaded it.
target_link_options(quiesce_mpi PRIVATE LINKER:-z,nodelete)
