add_library(quiesce_linalg SHARED
  blas_buffers.cpp
  checks.cpp
  cholesky.cpp
  copy.cpp
  cpu_kernels.cpp
  cpu_pivoting.cpp
  errors.cpp
  grid.cpp
  householder.cpp
  lu.cpp
  matrix.cpp
  multiply.cpp
  norm.cpp
  qr.cpp
  range_scaling.cpp
  rank_estimate.cpp
  rank_integers.cpp
  reflections.cpp
  row_swaps.cpp
  singularity.cpp
  swap_plan.cpp
  tile_tasks.cpp
  tiling.cpp
  triangular.cpp)
quiesce_public_library(quiesce_linalg linalg)
set_target_properties(quiesce_linalg PROPERTIES OUTPUT_NAME quiesce-linalg)
target_link_libraries(quiesce_linalg PUBLIC quiesce PRIVATE quiesce_lapacke $<BUILD_INTERFACE:quiesce_base>)
# It only notes that passing a complex float changed long before g++ 12.
target_compile_options(quiesce_linalg PRIVATE -Wno-psabi)
# The engine keeps pointers to the functions that carry its errors between ranks.
target_link_options(quiesce_linalg PRIVATE LINKER:-z,nodelete)

if(QUIESCE_HAS_CUDA)
  target_sources(quiesce_linalg PRIVATE cuda_elements.cpp cuda_kernels.cpp cuda_lapack.cpp
                 cuda_range.cpp)
  target_link_libraries(quiesce_linalg PRIVATE quiesce_cuda_headers ${CMAKE_DL_LIBS})
else()
  target_sources(quiesce_linalg PRIVATE cuda_absent.cpp)
endif()
quiesce_compile_by_folder(quiesce_linalg)
