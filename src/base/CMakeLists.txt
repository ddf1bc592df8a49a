# What every layer may use. It knows nothing of tasks.
add_library(quiesce_base STATIC
  host/affinity.cpp host/cpu_count.cpp host/cpu_identity.cpp host/job.cpp host/limits.cpp
  loader/loaded_objects.cpp loader/plugins.cpp loader/private_names.cpp loader/symbols.cpp
  process/spawn.cpp
  sync/fork_delay.cpp
  text/bytes.cpp text/escape.cpp
  threads/blas_threads.cpp threads/stack.cpp threads/thread_set.cpp)
target_include_directories(quiesce_base PUBLIC ${PROJECT_SOURCE_DIR}/src
                           PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(quiesce_base PUBLIC fmt::fmt quiesce_boost_headers Threads::Threads ${CMAKE_DL_LIBS})
if(QUIESCE_HAS_CUDA)
  target_sources(quiesce_base PRIVATE loader/cuda_api.cpp)
  target_link_libraries(quiesce_base PRIVATE quiesce_cuda_headers)
endif()
if(QUIESCE_HAS_OPENCL)
  target_sources(quiesce_base PRIVATE loader/opencl_api.cpp)
  target_link_libraries(quiesce_base PRIVATE quiesce_opencl_headers)
endif()

if(QUIESCE_HAS_HWLOC)
  target_sources(quiesce_base PRIVATE host/topology.cpp)
  target_link_libraries(quiesce_base PRIVATE quiesce_hwloc_headers)
else()
  target_sources(quiesce_base PRIVATE host/topology_absent.cpp)
endif()
