# Finds what each part needs, and sets QUIESCE_HAS_<PART> and a line of the summary for each.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

# For its containers. No installed header includes them, so programs need no Boost.
find_path(QUIESCE_BOOST_INCLUDE_DIR boost/container/small_vector.hpp)
if(NOT QUIESCE_BOOST_INCLUDE_DIR)
  message(FATAL_ERROR "Quiesce needs Boost's headers, which were not found. Install them "
                      "(libboost-dev), or add their prefix to CMAKE_PREFIX_PATH.")
endif()
add_library(quiesce_boost_headers INTERFACE IMPORTED)
target_include_directories(quiesce_boost_headers INTERFACE ${QUIESCE_BOOST_INCLUDE_DIR})

# The remaining arguments are pairs: a variable that must be true, and what to say if it is not.
macro(quiesce_part part title)
  set(QUIESCE_HAS_${part} ON)
  set(quiesce_state "on")
  set(quiesce_needs QUIESCE_${part} "QUIESCE_${part} is OFF" ${ARGN})
  while(quiesce_needs AND QUIESCE_HAS_${part})
    list(POP_FRONT quiesce_needs quiesce_variable quiesce_reason)
    if(NOT ${quiesce_variable})
      set(QUIESCE_HAS_${part} OFF)
      set(quiesce_state "off: ${quiesce_reason}")
    endif()
  endwhile()
  list(APPEND quiesce_summary "${title}: ${quiesce_state}")
endmacro()

function(quiesce_print_summary)
  message(STATUS "Quiesce ${PROJECT_VERSION}")
  foreach(line IN LISTS quiesce_summary)
    message(STATUS "  ${line}")
  endforeach()
endfunction()

# Only CUDA's headers are used here. The driver and its libraries are loaded at run time.
if(QUIESCE_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
quiesce_part(CUDA "CUDA back end" CUDAToolkit_FOUND "no CUDA toolkit, 12 or later, was found")
if(QUIESCE_HAS_CUDA)
  add_library(quiesce_cuda_headers INTERFACE IMPORTED)
  target_include_directories(quiesce_cuda_headers INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(quiesce_cuda_headers INTERFACE
    QUIESCE_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
endif()

# The same goes for OpenCL and its loader.
if(QUIESCE_OPENCL)
  find_path(QUIESCE_OPENCL_INCLUDE_DIR CL/cl.h PATHS ${CUDAToolkit_INCLUDE_DIRS})
endif()
quiesce_part(OPENCL "OpenCL back end"
  QUIESCE_OPENCL_INCLUDE_DIR "CL/cl.h was not found (opencl-c-headers)")
if(QUIESCE_HAS_OPENCL)
  add_library(quiesce_opencl_headers INTERFACE IMPORTED)
  target_include_directories(quiesce_opencl_headers INTERFACE ${QUIESCE_OPENCL_INCLUDE_DIR})
  target_compile_definitions(quiesce_opencl_headers INTERFACE CL_TARGET_OPENCL_VERSION=120)
endif()

# And for hwloc.
if(QUIESCE_HWLOC)
  find_path(QUIESCE_HWLOC_INCLUDE_DIR hwloc/levelzero.h) # Version 2.5 brought this header.
endif()
quiesce_part(HWLOC "Topology of cores, caches and NUMA nodes"
  QUIESCE_HWLOC_INCLUDE_DIR "the headers of hwloc, 2.5 or later, were not found (libhwloc-dev)")
if(QUIESCE_HAS_HWLOC)
  add_library(quiesce_hwloc_headers INTERFACE IMPORTED)
  target_include_directories(quiesce_hwloc_headers INTERFACE ${QUIESCE_HWLOC_INCLUDE_DIR})
endif()

if(QUIESCE_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3 QUIET COMPONENTS CXX)
endif()
quiesce_part(MPI "MPI" MPI_CXX_FOUND "no MPI, 3.0 or later, was found (libopenmpi-dev or libmpich-dev)")

if(QUIESCE_LINALG AND QUIESCE_PYPI_BLAS)
  include(${CMAKE_CURRENT_LIST_DIR}/pypi_blas.cmake)
elseif(QUIESCE_LINALG)
  find_package(BLAS QUIET)
  find_package(LAPACK QUIET)
  find_path(QUIESCE_CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas)
  find_path(QUIESCE_LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas)
  # MKL has its own, and the system's would bring another BLAS with it.
  if(LAPACK_LIBRARIES MATCHES mkl)
    list(GET LAPACK_LIBRARIES 0 QUIESCE_LAPACKE_LIBRARY)
  endif()
  find_library(QUIESCE_LAPACKE_LIBRARY NAMES lapacke openblas)
endif()
quiesce_part(LINALG "Linear algebra"
  LAPACK_FOUND "no BLAS and LAPACK were found (libopenblas-dev)"
  QUIESCE_CBLAS_INCLUDE_DIR "cblas.h was not found (libopenblas-dev)"
  QUIESCE_LAPACKE_INCLUDE_DIR "lapacke.h was not found (liblapacke-dev)"
  QUIESCE_LAPACKE_LIBRARY "the LAPACKE library was not found (liblapacke-dev)")
if(QUIESCE_HAS_LINALG)
  add_library(quiesce_lapacke INTERFACE IMPORTED)
  target_include_directories(quiesce_lapacke INTERFACE
    ${QUIESCE_CBLAS_INCLUDE_DIR} ${QUIESCE_LAPACKE_INCLUDE_DIR})
  target_link_libraries(quiesce_lapacke INTERFACE ${QUIESCE_LAPACKE_LIBRARY} LAPACK::LAPACK)
endif()

# The static library is preferred, so that SYCL programs need no Boost where they run.
if(QUIESCE_SYCL)
  find_library(QUIESCE_BOOST_CONTEXT_LIBRARY NAMES libboost_context.a boost_context)
endif()
quiesce_part(SYCL "SYCL"
  QUIESCE_BOOST_CONTEXT_LIBRARY "Boost.Context was not found (libboost-context-dev)")
# For programs with kernels: sqrt vectorises only without errno, a large frame must not jump over a
# stack's guard, kernels cast between vecs freely, and the compiler would warn of SYCL's attributes
# and of wide vecs.
set(quiesce_sycl_flags -DSYCL_LANGUAGE_VERSION=202012L
  -fno-math-errno -fstack-clash-protection -fno-strict-aliasing -Wno-attributes -Wno-psabi)

# A plug-in works only in the clang whose headers it was built with.
if(QUIESCE_LLVM)
  find_program(QUIESCE_LLVM_CLANG NAMES clang++-22 clang++)
  if(QUIESCE_LLVM_CLANG)
    file(REAL_PATH ${QUIESCE_LLVM_CLANG} quiesce_clang)
    get_filename_component(quiesce_llvm_root ${quiesce_clang}/../.. ABSOLUTE)
    if(EXISTS ${quiesce_llvm_root}/lib/clang/22 AND EXISTS ${quiesce_llvm_root}/include/llvm/Pass.h)
      set(quiesce_has_llvm_headers ON)
    endif()
  endif()
endif()
set(quiesce_is_plain ON)
if(QUIESCE_SANITIZE)
  set(quiesce_is_plain OFF)
endif()
quiesce_part(LLVM "SYCL's barrier kernels as loops, under clang"
  QUIESCE_HAS_SYCL "it needs SYCL"
  quiesce_is_plain "clang cannot load a plug-in that has a sanitizer"
  quiesce_has_llvm_headers "no clang 22 was found with LLVM's headers (clang-22, llvm-22-dev)")

if(QUIESCE_CHECKPOINT OR QUIESCE_CLI)
  find_package(nlohmann_json 3.9 QUIET)
  find_package(ZLIB QUIET)
endif()
quiesce_part(CHECKPOINT "Checkpoints"
  nlohmann_json_FOUND "nlohmann-json was not found (nlohmann-json3-dev)"
  ZLIB_FOUND "zlib was not found (zlib1g-dev)")

if(QUIESCE_CLI)
  find_package(CLI11 QUIET)
  find_package(ICU QUIET COMPONENTS uc)
  find_package(LibArchive QUIET)
  find_library(QUIESCE_CSV_LIBRARY csv)
  find_path(QUIESCE_CSV_INCLUDE_DIR csv.h)
  find_library(QUIESCE_MATIO_LIBRARY libmatio.so)
  find_path(QUIESCE_MATIO_INCLUDE_DIR matio.h)
endif()
quiesce_part(CLI "The quiesce command"
  QUIESCE_HAS_LINALG "it needs the linear algebra"
  CLI11_FOUND "CLI11 was not found (libcli11-dev)"
  nlohmann_json_FOUND "nlohmann-json was not found (nlohmann-json3-dev)"
  ZLIB_FOUND "zlib was not found (zlib1g-dev)")
if(QUIESCE_HAS_CLI AND NOT ICU_FOUND)
  list(APPEND quiesce_summary "  refusing files with a byte order mark: ICU was not found (libicu-dev)")
endif()
if(QUIESCE_HAS_CLI AND NOT LibArchive_FOUND)
  list(APPEND quiesce_summary "  refusing .npz, zip, tar, bzip2, xz and zstd: libarchive was not found (libarchive-dev)")
endif()
if(QUIESCE_HAS_CLI AND NOT QUIESCE_CSV_LIBRARY)
  list(APPEND quiesce_summary "  refusing CSV and other tables: libcsv was not found (libcsv-dev)")
endif()
if(QUIESCE_HAS_CLI AND NOT QUIESCE_MATIO_LIBRARY)
  list(APPEND quiesce_summary "  refusing MATLAB files: matio was not found (libmatio-dev)")
endif()

if(QUIESCE_PYTHON)
  find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
  if(Python_FOUND)
    execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    find_package(nanobind CONFIG QUIET)
  endif()
  find_library(QUIESCE_SLEEF_LIBRARY libsleef.so.3)
endif()
quiesce_part(PYTHON "Python package"
  QUIESCE_HAS_LINALG "it needs the linear algebra (libopenblas-dev, liblapacke-dev)"
  Python_FOUND "no Python, 3.11 or later, was found with its headers (python3-dev)"
  nanobind_FOUND "nanobind was not found (pip install nanobind)")
if(QUIESCE_HAS_PYTHON AND NOT QUIESCE_SLEEF_LIBRARY)
  list(APPEND quiesce_summary "  with the C library's vector math only: SLEEF was not found (libsleef-dev)")
endif()
if(SKBUILD AND NOT QUIESCE_HAS_PYTHON)
  message(FATAL_ERROR "The Python package is ${quiesce_state}")
endif()
