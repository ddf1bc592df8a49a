find_package(GTest REQUIRED)
include(GoogleTest)
include_directories(${CMAKE_CURRENT_SOURCE_DIR}) # For support/.
set(QUIESCE_TEST_TIMEOUT 120 CACHE STRING "Seconds after which a test counts as hung")
# Tests that take seconds have a COST, so that they start first and the many short ones fill the end.
# The tests spend their time in the libraries, so compiling them quickly matters more.
if(QUIESCE_SANITIZE)
  set(quiesce_test_level -O0)
  # So it does for these, which leave the heavy work to the engine, the arrays and BLAS.
  foreach(target quiesce_linalg quiesce_checkpoint quiesce_commands quiesce_cli _core nanobind-static
                 quiesce_c quiesce_drop_in_routines quiesce_sycl)
    if(TARGET ${target})
      target_compile_options(${target} PRIVATE -O0)
    endif()
  endforeach()
else()
  set(quiesce_test_level -O1)
endif()

add_library(quiesce_test_main OBJECT support/gtest_main.cpp)
target_link_libraries(quiesce_test_main PUBLIC GTest::gmock)
target_compile_options(quiesce_test_main PRIVATE -O0)

# These take a third of the time to compile GoogleTest's macros. The libraries keep them, and so do
# SYCL's tests, whose code is mostly that of its headers.
if(QUIESCE_SANITIZE MATCHES undefined)
  set(quiesce_test_unchecked -fno-sanitize=vptr,null,alignment,pointer-overflow)
endif()

# GoogleTest is parsed once for all test programs. Where their flags differ, g++ parses it again.
set(CMAKE_PCH_WARN_INVALID OFF)
file(CONFIGURE OUTPUT test_headers.cpp CONTENT "int main() {}\n")
add_executable(quiesce_test_headers ${CMAKE_CURRENT_BINARY_DIR}/test_headers.cpp)
target_link_libraries(quiesce_test_headers PRIVATE GTest::gmock)
target_compile_options(quiesce_test_headers PRIVATE ${quiesce_test_level} ${quiesce_test_unchecked})
target_precompile_headers(quiesce_test_headers PRIVATE <gmock/gmock.h> <chrono> <complex> <filesystem>
                          <fstream> <future> <numeric> <random> <span> <thread>)

# quiesce_skipped_test(name need): stands in for tests that cannot be built here, so that they are
# not left out unseen.
function(quiesce_skipped_test name need)
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/tests/support/skip.sh ${need})
  set_tests_properties(${name} PROPERTIES TIMEOUT 60 SKIP_RETURN_CODE 77)
endfunction()

# quiesce_test(name SOURCES ... [LIBRARIES ...] [TIMEOUT seconds] [PREFIX text] [FILTER pattern]):
# one program, one test per case.
function(quiesce_test name)
  cmake_parse_arguments(arg "" "TIMEOUT;PREFIX;FILTER" "SOURCES;LIBRARIES" ${ARGN})
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT ${QUIESCE_TEST_TIMEOUT})
  endif()
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} quiesce_test_main)
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${quiesce_test_level}>)
  if(NOT name MATCHES sycl)
    target_compile_options(${name} PRIVATE ${quiesce_test_unchecked})
    if(NOT arg_SOURCES MATCHES "\\.cu")
      target_precompile_headers(${name} REUSE_FROM quiesce_test_headers)
    endif()
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_PREFIX "${arg_PREFIX}"
                       TEST_FILTER "${arg_FILTER}" PROPERTIES TIMEOUT ${arg_TIMEOUT})
endfunction()

function(quiesce_has_test_modules result python)
  execute_process(COMMAND ${python} -c "import numpy, pytest, scipy"
                  RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(QUIESCE_TEST_PYTHON python3 PATHS /usr/bin VALIDATOR quiesce_has_test_modules
             DOC "A Python that can import NumPy, SciPy and pytest")

# quiesce_python_test(name file [VARIABLE=value ...]): one pytest file as one test.
function(quiesce_python_test name file)
  if(NOT QUIESCE_TEST_PYTHON)
    quiesce_skipped_test(${name} scipy)
    return()
  endif()
  add_test(NAME ${name} COMMAND ${QUIESCE_TEST_PYTHON} -B -m pytest ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 COST 10 SKIP_RETURN_CODE 77
    ENVIRONMENT "QUIESCE_TEST_SANITIZER=${QUIESCE_SANITIZE};${ARGN}")
endfunction()

# quiesce_package_test(name file [VARIABLE=value ...]): the same for a file that imports quiesce.
# The interpreter that the package was built for runs it, and needs NumPy 2 and pytest.
set(quiesce_package_environment PYTHONPATH=${PROJECT_BINARY_DIR}/python)
if(QUIESCE_SANITIZE MATCHES "address|thread")
  # The interpreter has no sanitizer, so its library is preloaded. That looks for the C++ library as
  # it starts. The interpreter leaks, and NumPy asks malloc for sizes that it expects to be refused.
  string(SUBSTRING ${CMAKE_MATCH_0} 0 1 initial)
  set(sanitizer_library lib${initial}san.so)
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    set(sanitizer_library libclang_rt.${initial}san-${CMAKE_SYSTEM_PROCESSOR}.so)
  endif()
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${sanitizer_library}
                  OUTPUT_VARIABLE sanitizer_library OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(quiesce_package_asan_options detect_leaks=0:allocator_may_return_null=1)
  list(APPEND quiesce_package_environment LD_PRELOAD=${sanitizer_library}:libstdc++.so.6
       ASAN_OPTIONS=${quiesce_package_asan_options}
       TSAN_OPTIONS=allocator_may_return_null=1:atexit_sleep_ms=10)
  # pytest's capture would swallow the sanitizer's reports. ThreadSanitizer cannot see how the threads
  # of NumPy's own OpenBLAS wait for one another.
  list(APPEND quiesce_package_environment PYTEST_ADDOPTS=--capture=no OPENBLAS_NUM_THREADS=1)
endif()
function(quiesce_package_test name file)
  set(QUIESCE_TEST_PYTHON ${Python_EXECUTABLE})
  quiesce_python_test(${name} ${file} ${quiesce_package_environment} ${ARGN})
endfunction()

# quiesce_mpi_test(name ranks target [argument ...]): a program under mpiexec, on this machine alone.
set(quiesce_mpi_environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo UCX_TLS=sm,self)
if(QUIESCE_SANITIZE MATCHES address)
  # Open MPI leaks. It has no frame pointers, so only the slow unwinder tells its leaks from ours. That
  # triples a test's time, so only those that ask for it look for leaks.
  list(APPEND quiesce_mpi_environment LSAN_OPTIONS=detect_leaks=0)
  set(suppressions ${CMAKE_CURRENT_SOURCE_DIR}/backends/mpi/open_mpi.supp)
  set(quiesce_mpi_leak_check
      LSAN_OPTIONS=suppressions=${suppressions}:print_suppressions=0:fast_unwind_on_malloc=0)
  set(quiesce_mpi_leak_check ${quiesce_mpi_leak_check} PARENT_SCOPE)
endif()
function(quiesce_mpi_test name ranks target)
  add_test(NAME ${name}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${target}> ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 COST 10 ENVIRONMENT "${quiesce_mpi_environment}")
endfunction()
set(quiesce_mpi_environment ${quiesce_mpi_environment} PARENT_SCOPE)

find_program(QUIESCE_TEST_LLVM_TOOL llvm-cxxfilt-22)
set(quiesce_has_clang_cuda $<AND:$<BOOL:${QUIESCE_TEST_LLVM_TOOL}>,$<BOOL:${QUIESCE_HAS_CUDA}>>)

foreach(part CUDA OPENCL MPI LINALG CHECKPOINT HWLOC SYCL LLVM CLI PYTHON)
  if(QUIESCE_${part} AND NOT QUIESCE_HAS_${part})
    string(TOLOWER ${part} need)
    quiesce_skipped_test(not_built.${need} ${need})
  endif()
endforeach()

add_library(quiesce_local_cluster OBJECT support/local_cluster.cpp)
target_include_directories(quiesce_local_cluster PUBLIC . ${PROJECT_SOURCE_DIR}/include)
add_library(quiesce_random_graph OBJECT support/random_graph.cpp support/random_parts.cpp)
target_include_directories(quiesce_random_graph PUBLIC . ${PROJECT_SOURCE_DIR}/include)
add_library(quiesce_simulated_device OBJECT support/simulated_device.cpp)
target_link_libraries(quiesce_simulated_device PRIVATE quiesce_engine quiesce_random_graph)

quiesce_python_test(no_sleeps support/test_no_sleeps.py)

add_subdirectory(base)
add_subdirectory(engine)

add_subdirectory(backends/conformance)
if(QUIESCE_HAS_OPENCL)
  add_subdirectory(backends/opencl)
endif()
if(QUIESCE_HAS_NVCC)
  add_subdirectory(backends/cuda)
elseif(QUIESCE_HAS_CUDA)
  quiesce_skipped_test(not_built.cuda_test nvcc)
endif()
if(QUIESCE_HAS_MPI)
  add_subdirectory(backends/mpi)
endif()

if(QUIESCE_HAS_SYCL)
  add_subdirectory(frontends/sycl)
endif()
if(QUIESCE_HAS_LINALG)
  add_subdirectory(frontends/linalg)
  add_subdirectory(frontends/c)
  add_subdirectory(frontends/drop_in)
endif()
if(QUIESCE_HAS_FORTRAN)
  add_subdirectory(frontends/fortran)
elseif(QUIESCE_HAS_LINALG AND NOT QUIESCE_SANITIZE)
  quiesce_skipped_test(not_built.fortran fortran)
endif()
if(QUIESCE_HAS_CHECKPOINT)
  add_subdirectory(frontends/checkpoint)
endif()
if(QUIESCE_HAS_PYTHON)
  add_subdirectory(frontends/python)
  if(QUIESCE_HAS_CUDA)
    add_subdirectory(frontends/array)
  endif()
endif()

if(QUIESCE_HAS_SYCL AND NOT QUIESCE_SANITIZE)
  add_subdirectory(tools/sycl_compiler)
endif()
if(QUIESCE_HAS_LLVM)
  add_subdirectory(tools/item_loops)
endif()
if(QUIESCE_HAS_CLI)
  add_subdirectory(tools/io)
  add_subdirectory(tools/cli)
endif()

add_subdirectory(system/process)
add_subdirectory(system/soak)
add_subdirectory(system/stored)
if(NOT QUIESCE_SANITIZE)
  add_subdirectory(system/layers)
  add_subdirectory(system/install)
  add_subdirectory(system/docs)
  add_subdirectory(system/skips)
  add_subdirectory(models)
endif()
