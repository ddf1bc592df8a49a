add_library(quiesce_linalg SHARED
  checks.cpp
  cholesky.cpp
  copy.cpp
  cpu_kernels.cpp
  grid.cpp
  matrix.cpp
  multiply.cpp
  norm.cpp
  tile_tasks.cpp
  tiling.cpp
  triangular_solve.cpp)
quiesce_public_library(quiesce_linalg linalg)
set_target_properties(quiesce_linalg PROPERTIES OUTPUT_NAME quiesce-linalg)
target_link_libraries(quiesce_linalg PUBLIC quiesce PRIVATE quiesce_lapacke fmt::fmt)
# The engine keeps pointers to the functions that carry not_positive_definite between ranks.
target_link_options(quiesce_linalg PRIVATE LINKER:-z,nodelete)

if(QUIESCE_HAS_CUDA)
  target_sources(quiesce_linalg PRIVATE cuda_blas.cpp cuda_lapack.cpp)
  target_link_libraries(quiesce_linalg PRIVATE quiesce_cuda_headers ${CMAKE_DL_LIBS})
else()
  target_sources(quiesce_linalg PRIVATE cuda_absent.cpp)
endif()
