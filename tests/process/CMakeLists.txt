# Exit, fork and unloading are tested in programs of their own, on the library as it is installed.
add_executable(process_scenarios scenarios.cpp)
target_link_libraries(process_scenarios PRIVATE quiesce::quiesce)

add_library(process_plugin MODULE plugin.cpp)
target_link_libraries(process_plugin PRIVATE quiesce::quiesce)

quiesce_test(process_test SOURCES process_test.cpp LIBRARIES ${CMAKE_DL_LIBS})
add_dependencies(process_test process_scenarios process_plugin)
target_compile_definitions(process_test PRIVATE
  QUIESCE_SCENARIOS="$<TARGET_FILE:process_scenarios>" QUIESCE_PLUGIN="$<TARGET_FILE:process_plugin>")
