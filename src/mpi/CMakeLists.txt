add_library(quiesce_mpi_transport OBJECT lifetime.cpp mpi_transport.cpp)
target_include_directories(quiesce_mpi_transport PRIVATE ${PROJECT_SOURCE_DIR}/include ..)
target_link_libraries(quiesce_mpi_transport PUBLIC MPI::MPI_CXX fmt::fmt)

add_library(quiesce_mpi SHARED)
quiesce_public_library(quiesce_mpi mpi)
set_target_properties(quiesce_mpi PROPERTIES OUTPUT_NAME quiesce-mpi)
target_link_libraries(quiesce_mpi PUBLIC quiesce MPI::MPI_CXX
                      PRIVATE $<BUILD_INTERFACE:quiesce_mpi_transport>)
# Its exit handler outlives any plug-in that loaded it.
target_link_options(quiesce_mpi PRIVATE LINKER:-z,nodelete)
