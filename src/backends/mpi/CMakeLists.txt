add_library(quiesce_mpi_transport OBJECT lifetime.cpp mpi_transport.cpp)
target_include_directories(quiesce_mpi_transport PRIVATE ${PROJECT_SOURCE_DIR}/include ../..)
target_link_libraries(quiesce_mpi_transport PUBLIC MPI::MPI_CXX fmt::fmt)

add_library(quiesce_mpi SHARED)
quiesce_public_library(quiesce_mpi mpi)
set_target_properties(quiesce_mpi PROPERTIES OUTPUT_NAME quiesce-mpi INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(quiesce_mpi PUBLIC quiesce $<BUILD_INTERFACE:MPI::MPI_CXX>
                      PRIVATE $<BUILD_INTERFACE:quiesce_mpi_transport>)
# It works only with the MPI that it was built with, so the installed target names that one. Searching
# for MPI in the package would slow down, and change the cache of, projects that do not want it.
target_include_directories(quiesce_mpi SYSTEM INTERFACE "$<INSTALL_INTERFACE:${MPI_CXX_INCLUDE_DIRS}>")
target_compile_definitions(quiesce_mpi INTERFACE "$<INSTALL_INTERFACE:${MPI_CXX_COMPILE_DEFINITIONS}>")
foreach(library IN LISTS MPI_CXX_LIBRARIES)
  target_link_libraries(quiesce_mpi INTERFACE $<INSTALL_INTERFACE:${library}>)
endforeach()
# Its exit handler outlives any plug-in that loaded it.
target_link_options(quiesce_mpi PRIVATE LINKER:-z,nodelete)
