find_package(GTest REQUIRED)
include(GoogleTest)
set(QUIESCE_TEST_TIMEOUT 120 CACHE STRING "Seconds after which a test counts as hung")

# quiesce_test(name SOURCES ... [LIBRARIES ...] [TIMEOUT seconds]): one program, one test per case.
function(quiesce_test name)
  cmake_parse_arguments(arg "" "TIMEOUT" "SOURCES;LIBRARIES" ${ARGN})
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT ${QUIESCE_TEST_TIMEOUT})
  endif()
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  # The tests spend their time in the libraries, so compiling them quickly matters more.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT ${arg_TIMEOUT})
endfunction()

add_library(quiesce_random_graph OBJECT support/random_graph.cpp)
target_include_directories(quiesce_random_graph PUBLIC . ${PROJECT_SOURCE_DIR}/include)
add_library(quiesce_simulated_device OBJECT support/simulated_device.cpp)
target_link_libraries(quiesce_simulated_device PRIVATE quiesce_engine quiesce_random_graph)

quiesce_test(engine_test
  SOURCES device/device_test.cpp device/fault_test.cpp graph/failure_test.cpp
          graph/ordering_test.cpp memory/books_test.cpp runtime/data_test.cpp
          runtime/teardown_test.cpp runtime/usage_test.cpp schedule/cost_model_test.cpp
          schedule/scheduler_test.cpp schedule/sequencer_test.cpp runtime/access_check_test.cpp
          wait/deadlock_test.cpp wait/waiting_test.cpp
  LIBRARIES quiesce_engine quiesce_random_graph quiesce_simulated_device)
target_precompile_headers(engine_test PRIVATE support/checks.hpp)

add_executable(soak soak/soak.cpp)
target_link_libraries(soak PRIVATE quiesce_engine quiesce_random_graph quiesce_simulated_device)
add_test(NAME soak COMMAND soak 0 3000)
set_tests_properties(soak PROPERTIES TIMEOUT 300)

add_subdirectory(process)
if(NOT QUIESCE_SANITIZE)
  add_subdirectory(models)
  add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/check.sh ${CMAKE_COMMAND}
           ${CMAKE_CXX_COMPILER} ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/examples
           ${QUIESCE_HAS_LINALG} ${QUIESCE_HAS_CLI})
  set_tests_properties(install PROPERTIES TIMEOUT 300)
endif()
if(QUIESCE_HAS_CUDA)
  add_subdirectory(cuda)
endif()
if(QUIESCE_HAS_LINALG)
  add_subdirectory(linalg)
endif()
if(QUIESCE_HAS_CLI)
  add_subdirectory(io)
  add_subdirectory(cli)
endif()
