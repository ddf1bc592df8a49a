find_package(GTest REQUIRED)
include(GoogleTest)
include_directories(${CMAKE_CURRENT_SOURCE_DIR}) # For support/.
set(QUIESCE_TEST_TIMEOUT 120 CACHE STRING "Seconds after which a test counts as hung")
# The tests spend their time in the libraries, so compiling them quickly matters more.
if(QUIESCE_SANITIZE MATCHES address)
  set(quiesce_test_level -O0)
else()
  set(quiesce_test_level -O1)
endif()

# quiesce_test(name SOURCES ... [LIBRARIES ...] [TIMEOUT seconds] [PREFIX text]): one program, one
# test per case.
function(quiesce_test name)
  cmake_parse_arguments(arg "" "TIMEOUT;PREFIX" "SOURCES;LIBRARIES" ${ARGN})
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT ${QUIESCE_TEST_TIMEOUT})
  endif()
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${quiesce_test_level}>)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_PREFIX "${arg_PREFIX}"
                       PROPERTIES TIMEOUT ${arg_TIMEOUT})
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
  set(skipped 77) # tools/cli/conftest.py also ends with this when every test in a file is skipped.
  if(QUIESCE_TEST_PYTHON)
    add_test(NAME ${name} COMMAND ${QUIESCE_TEST_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
                                  ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  else()
    add_test(NAME ${name}
             COMMAND sh -c "echo 'No Python here has NumPy, SciPy and pytest' && exit ${skipped}")
  endif()
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 300 SKIP_RETURN_CODE ${skipped} ENVIRONMENT "${ARGN}")
endfunction()

# quiesce_mpi_test(name ranks target [argument ...]): a program under mpiexec, on this machine alone.
set(quiesce_mpi_environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo UCX_TLS=sm,self)
function(quiesce_mpi_test name ranks target)
  add_test(NAME ${name}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${target}> ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "${quiesce_mpi_environment}")
endfunction()
set(quiesce_mpi_environment ${quiesce_mpi_environment} PARENT_SCOPE)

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
endif()
if(QUIESCE_HAS_MPI)
  add_subdirectory(backends/mpi)
endif()

if(QUIESCE_HAS_SYCL)
  add_subdirectory(frontends/sycl)
endif()
if(QUIESCE_HAS_LINALG)
  add_subdirectory(frontends/linalg)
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
if(QUIESCE_HAS_CLI)
  add_subdirectory(tools/io)
  add_subdirectory(tools/cli)
endif()

add_subdirectory(system/layers)
add_subdirectory(system/process)
add_subdirectory(system/soak)
add_subdirectory(system/stored)
if(NOT QUIESCE_SANITIZE)
  add_subdirectory(system/install)
  add_subdirectory(system/docs)
  add_subdirectory(models)
endif()
