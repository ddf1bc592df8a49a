find_package(OpenMP QUIET)
if(NOT OpenMP_CXX_FOUND)
  message(STATUS "bench_data is off: it needs OpenMP")
  return()
endif()

add_executable(bench_data loops.cpp main.cpp nested.cpp parts.cpp)
target_link_libraries(bench_data PRIVATE quiesce::quiesce CLI11::CLI11 fmt::fmt OpenMP::OpenMP_CXX)
