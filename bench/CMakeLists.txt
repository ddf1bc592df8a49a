include_directories(${CMAKE_CURRENT_SOURCE_DIR})

find_package(CLI11 REQUIRED)
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_search_module(starpu QUIET IMPORTED_TARGET starpu-1.4 starpu-1.3)
endif()

if(QUIESCE_HAS_MPI)
  add_subdirectory(cluster)
endif()
add_subdirectory(data)
add_subdirectory(tasks)
if(QUIESCE_HAS_SYCL)
  add_subdirectory(sycl)
endif()
if(QUIESCE_HAS_LINALG)
  add_subdirectory(grid)
  add_subdirectory(linalg)
endif()

# What scripts/bench builds.
add_custom_target(benchmarks)
foreach(program task_bench bench_cluster bench_data gpu_chain bench_linalg bench_grid bench_sycl
        bench_sycl_gpu)
  if(TARGET ${program})
    add_dependencies(benchmarks ${program})
  endif()
endforeach()
