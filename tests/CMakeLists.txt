find_package(GTest REQUIRED)
include(GoogleTest)

# quiesce_test(name SOURCES ... [LIBRARIES ...] [TIMEOUT seconds]): one program, one test per case.
function(quiesce_test name)
  cmake_parse_arguments(arg "" "TIMEOUT" "SOURCES;LIBRARIES" ${ARGN})
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT 120)
  endif()
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  # The tests spend their time in the libraries, so compiling them quickly matters more.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT ${arg_TIMEOUT})
endfunction()

if(QUIESCE_HAS_LINALG)
  add_subdirectory(linalg)
endif()
if(QUIESCE_HAS_CLI)
  add_subdirectory(io)
  add_subdirectory(cli)
endif()
