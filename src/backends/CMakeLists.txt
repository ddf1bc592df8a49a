# The devices' back ends are part of libquiesce. MPI's has a library of its own.
add_library(quiesce_backends STATIC)
target_include_directories(quiesce_backends PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(quiesce_backends PRIVATE quiesce_base)
target_compile_options(quiesce_backends PRIVATE -fno-semantic-interposition)

if(QUIESCE_HAS_CUDA)
  target_sources(quiesce_backends PRIVATE
    cuda/family.cpp cuda/gpu.cpp cuda/gpu_memory.cpp cuda/graph_capture.cpp cuda/library_handles.cpp
    cuda/nvtx.cpp cuda/pointers.cpp cuda/small_copies.cpp cuda/staged_copier.cpp)
  target_link_libraries(quiesce_backends PRIVATE quiesce_cuda_headers)
else()
  target_sources(quiesce_backends PRIVATE cuda/absent.cpp)
endif()

if(QUIESCE_HAS_OPENCL)
  target_sources(quiesce_backends PRIVATE
    opencl/buffer_table.cpp opencl/copier.cpp opencl/device.cpp opencl/family.cpp
    opencl/gpu_nodes.cpp opencl/hardware.cpp opencl/kernel_cache.cpp opencl/programs.cpp
    opencl/lent_thread.cpp opencl/native.cpp opencl/parameter_types.cpp opencl/queue_set.cpp
    opencl/unified_memory.cpp)
  target_link_libraries(quiesce_backends PRIVATE quiesce_opencl_headers)
else()
  target_sources(quiesce_backends PRIVATE opencl/absent.cpp)
endif()
quiesce_compile_by_folder(quiesce_backends)

if(QUIESCE_HAS_MPI)
  add_subdirectory(mpi)
endif()
