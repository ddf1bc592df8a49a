add_library(quiesce_c SHARED
  data.cpp handles.cpp matrices.cpp routines.cpp runtime.cpp status.cpp tasks.cpp)
quiesce_public_library(quiesce_c c)
set_target_properties(quiesce_c PROPERTIES OUTPUT_NAME quiesce-c INTERFACE_COMPILE_FEATURES c_std_99)
target_link_libraries(quiesce_c PRIVATE quiesce_linalg $<BUILD_INTERFACE:quiesce_base>)
target_compile_options(quiesce_c PRIVATE -O2)
# Threads free their last message through it as they end.
target_link_options(quiesce_c PRIVATE LINKER:-z,nodelete)
quiesce_compile_by_folder(quiesce_c)

# So that only a program that asks for a cluster needs MPI.
if(QUIESCE_HAS_MPI)
  target_sources(quiesce_mpi PRIVATE clusters.cpp)
endif()
