# The arrays behind the Python package. Nothing here is installed for C++ programs.
add_library(quiesce_arrays STATIC
  types/dtype.cpp types/layout.cpp
  storage/foreign_streams.cpp storage/global_state.cpp storage/host_limits.cpp storage/launch.cpp
  storage/storage.cpp
  blas_product.cpp devices.cpp direct.cpp elementwise.cpp fourier.cpp fusion.cpp kernel_builder.cpp
  lookup.cpp reduction.cpp rows.cpp selection.cpp sharing.cpp tiled.cpp transfer.cpp
  user_task.cpp
  cpu/compress.cpp cpu/extremes.cpp cpu/folds.cpp cpu/interpolation.cpp cpu/interpreter.cpp
  cpu/loops.cpp cpu/rank_sort.cpp cpu/scan.cpp cpu/sinks.cpp cpu/sort.cpp cpu/vector_math.cpp)
target_include_directories(quiesce_arrays PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(quiesce_arrays PUBLIC quiesce_linalg quiesce_base)
# Without errno and traps the loops vectorise. A contracted multiply-add would round differently
# from NumPy. GCC only notes that passing a complex float changed long before version 12.
target_compile_options(quiesce_arrays PRIVATE
  -fno-math-errno -fno-trapping-math -ffp-contract=off -Wno-psabi)

if(QUIESCE_HAS_CUDA)
  set(embedded math/complex.hpp math/half.hpp math/real.hpp
               cuda/kernels/atomic_fold.cuh cuda/kernels/fold.cuh cuda/kernels/geometry.hpp
               cuda/kernels/indexing.cuh cuda/kernels/scan.cuh cuda/kernels/sort.cuh
               cuda/kernels/store.cuh)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${embedded})
  foreach(file IN LISTS embedded)
    file(READ ${file} text)
    string(APPEND embedded_names "\"frontends/array/${file}\", ")
    string(APPEND embedded_texts "R\"embedded(${text})embedded\", ")
  endforeach()
  string(SHA256 embedded_digest "${embedded_texts}")
  configure_file(cuda/embedded_sources.hpp.in embedded_sources.hpp @ONLY)
  target_include_directories(quiesce_arrays PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_sources(quiesce_arrays PRIVATE
    cuda/compiler.cpp cuda/cublas_product.cpp cuda/disk_cache.cpp cuda/fourier_plan.cpp
    cuda/loaded_kernel.cpp cuda/source.cpp cuda/streams.cpp cuda/submit.cpp)
  target_link_libraries(quiesce_arrays PRIVATE quiesce_cuda_headers)
else()
  target_sources(quiesce_arrays PRIVATE cuda/absent.cpp)
endif()
quiesce_compile_by_folder(quiesce_arrays .+cuda+storage+types)
