# Exit, fork and unloading are tested in programs of their own, on the library as it is installed.
add_executable(process_scenarios scenarios.cpp)
target_link_libraries(process_scenarios PRIVATE quiesce::quiesce)

add_library(process_plugin MODULE plugin.cpp)
target_link_libraries(process_plugin PRIVATE quiesce::quiesce)
# Or g++ marks it as one that cannot be unloaded.
target_compile_options(process_plugin PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)

quiesce_test(process_test SOURCES process_test.cpp plugin_test.cpp
             LIBRARIES quiesce::quiesce ${CMAKE_DL_LIBS})
add_dependencies(process_test process_scenarios process_plugin)
target_compile_definitions(process_test PRIVATE
  QUIESCE_SCENARIOS="$<TARGET_FILE:process_scenarios>" QUIESCE_PLUGIN="$<TARGET_FILE:process_plugin>")

# The sanitizers need more address space than the limits leave.
find_package(OpenMP COMPONENTS CXX)
if(OpenMP_CXX_FOUND AND NOT QUIESCE_SANITIZE)
  add_executable(process_surroundings surroundings.cpp)
  target_link_libraries(process_surroundings PRIVATE quiesce::quiesce OpenMP::OpenMP_CXX)
  target_sources(process_test PRIVATE surroundings_test.cpp)
  add_dependencies(process_test process_surroundings)
  target_compile_definitions(process_test PRIVATE
    QUIESCE_SURROUNDINGS="$<TARGET_FILE:process_surroundings>")
elseif(NOT QUIESCE_SANITIZE)
  quiesce_skipped_test(not_built.process_surroundings openmp)
endif()
quiesce_compile_by_folder(process_test)
