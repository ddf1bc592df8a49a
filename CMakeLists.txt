cmake_minimum_required(VERSION 3.25)
project(quiesce VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A task runtime for CPUs and GPUs in which every wait ends")

option(QUIESCE_CUDA "Build the CUDA back end if the toolkit is found" ON)
option(QUIESCE_OPENCL "Build the OpenCL back end if its headers are found" ON)
option(QUIESCE_MPI "Build the MPI transport if MPI is found" ON)
option(QUIESCE_LINALG "Build the tiled linear algebra if BLAS and LAPACKE are found" ON)
option(QUIESCE_SYCL "Build the SYCL front end if Boost.Context is found" ON)
option(QUIESCE_CLI "Build the quiesce command if CLI11 and zlib are found" ON)
option(QUIESCE_TESTS "Build the tests and examples" OFF)
option(QUIESCE_BENCHMARKS "Build the benchmarks against peers" OFF)
option(QUIESCE_WERROR "Treat warnings as errors" OFF)
set(QUIESCE_SYCL_GPU "" CACHE STRING "GPUs that add_sycl_to_target builds for, such as sm_80;sm_90")
set(QUIESCE_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/targets.cmake)
include(cmake/dependencies.cmake)

if(QUIESCE_HAS_CUDA AND CUDAToolkit_NVCC_EXECUTABLE AND (QUIESCE_TESTS OR QUIESCE_BENCHMARKS))
  set(QUIESCE_HAS_NVCC ON)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  enable_language(CUDA)
  # CMake before 3.25.2 does not know that nvcc has C++20.
  add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
endif()

add_subdirectory(src)
if(QUIESCE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
if(QUIESCE_BENCHMARKS)
  add_subdirectory(bench)
endif()

include(cmake/install.cmake)
quiesce_print_summary()
