add_library(quiesce_linalg SHARED
  cpu/blas_buffers.cpp
  cpu/bulge_chasing.cpp
  cpu/kernels.cpp
  cpu/pivoting.cpp
  cpu/potrf.cpp
  cpu/secular.cpp
  cpu/secular_vectors.cpp
  cpu/spectra.cpp
  kernels/householder.cpp
  kernels/rank_estimate.cpp
  kernels/swap_plan.cpp
  routines/checks.cpp
  routines/cholesky.cpp
  routines/condition.cpp
  routines/conventions.cpp
  routines/copy.cpp
  routines/elementwise.cpp
  routines/errors.cpp
  routines/grid.cpp
  routines/host_blas.cpp
  routines/inverses.cpp
  routines/joined_product.cpp
  routines/lu.cpp
  routines/matrix.cpp
  routines/multiply.cpp
  routines/norm.cpp
  routines/qr.cpp
  routines/reflector_blocks.cpp
  routines/share_product.cpp
  routines/singularity.cpp
  routines/standard_form.cpp
  routines/thin_products.cpp
  routines/triangular.cpp
  routines/vector_products.cpp
  routines/working_copies.cpp
  spectral/back_transformation.cpp
  spectral/band_reduction.cpp
  spectral/chase.cpp
  spectral/divide_and_conquer.cpp
  spectral/eigen.cpp
  spectral/normalisation.cpp
  spectral/on_one_gpu.cpp
  spectral/one_stage.cpp
  spectral/singular_vectors.cpp
  spectral/sizes.cpp
  spectral/svd.cpp
  spectral/tall_qr.cpp
  tasks/collective_int.cpp
  tasks/host_tasks.cpp
  tasks/machine.cpp
  tasks/range_scaling.cpp
  tasks/reflections.cpp
  tasks/row_swaps.cpp
  tasks/shares.cpp
  tasks/stationary_factor.cpp
  tasks/strips.cpp
  tasks/tile_tasks.cpp
  tiles/tiling.cpp)
quiesce_public_library(quiesce_linalg linalg)
set_target_properties(quiesce_linalg PROPERTIES OUTPUT_NAME quiesce-linalg)
target_link_libraries(quiesce_linalg PUBLIC quiesce PRIVATE quiesce_lapacke $<BUILD_INTERFACE:quiesce_base>)
# It only notes that passing a complex float changed long before g++ 12.
target_compile_options(quiesce_linalg PRIVATE -Wno-psabi)
# The engine keeps pointers to the functions that carry its errors between ranks.
target_link_options(quiesce_linalg PRIVATE LINKER:-z,nodelete)

if(QUIESCE_HAS_CUDA)
  target_sources(quiesce_linalg PRIVATE cuda/elements.cpp cuda/kernels.cpp cuda/lapack.cpp
                 cuda/range.cpp cuda/spectra.cpp)
  target_link_libraries(quiesce_linalg PRIVATE quiesce_cuda_headers ${CMAKE_DL_LIBS})
else()
  target_sources(quiesce_linalg PRIVATE cuda/absent.cpp)
endif()
# Three units for all folders, which would otherwise each parse the same templates. Only one of
# them depends on which BLAS it is.
set_target_properties(quiesce_linalg PROPERTIES UNITY_BUILD ${QUIESCE_UNITY} UNITY_BUILD_MODE GROUP)
get_target_property(sources quiesce_linalg SOURCES)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP tiles)
list(FILTER sources INCLUDE REGEX "^spectral/|^cpu/|/condition")
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP spectral)
list(FILTER sources INCLUDE REGEX "^cpu/|/condition|/one_stage")
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP blas)
