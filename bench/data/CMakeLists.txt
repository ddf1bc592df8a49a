find_package(OpenMP QUIET)
if(NOT OpenMP_CXX_FOUND OR NOT QUIESCE_HAS_LINALG)
  message(STATUS "bench_data is off: it needs OpenMP and the linear algebra")
  return()
endif()

add_executable(bench_data from_c.cpp loops.cpp main.cpp nested.cpp parts.cpp)
target_link_libraries(bench_data PRIVATE quiesce::quiesce quiesce::c CLI11::CLI11 fmt::fmt OpenMP::OpenMP_CXX)
