# Everything but the command line is a library, so that tests can reach the benchmark's check.
add_library(quiesce_commands STATIC
  devices.cpp multiply.cpp numbers.cpp
  ranks/invocation.cpp ranks/settings.cpp
  terminal/progress_bar.cpp terminal/stage.cpp
  matrices/files.cpp matrices/input_check.cpp matrices/norms.cpp matrices/summary.cpp
  matrices/symmetry.cpp matrices/tiled.cpp
  solve/accuracy.cpp solve/condition.cpp solve/inputs.cpp solve/rescaling.cpp solve/scaling.cpp
  solve/solve.cpp solve/system.cpp
  spectrum/quality.cpp spectrum/spectrum.cpp
  bench/bench.cpp bench/probe.cpp bench/problem.cpp bench/table.cpp bench/trial.cpp
  run/run.cpp
  explore/child.cpp explore/explore.cpp explore/repeated_input.cpp explore/run.cpp
  explore/signal_watch.cpp explore/transcript.cpp
  report/analysis.cpp report/graph.cpp report/limit.cpp report/page.cpp report/read_trace.cpp
  report/report.cpp report/tables.cpp report/trace.cpp report/trace_builder.cpp report/units.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page.css report/timeline.js)
file(READ report/page.css page_style)
file(READ report/timeline.js page_script)
configure_file(report/page_parts.hpp.in page_parts.hpp @ONLY)
target_include_directories(quiesce_commands PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(quiesce_commands PUBLIC quiesce_io quiesce::linalg quiesce::quiesce
                      PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
if(QUIESCE_HAS_MPI)
  target_sources(quiesce_commands PRIVATE ranks/ranks_mpi.cpp)
  target_link_libraries(quiesce_commands PRIVATE quiesce::mpi)
else()
  target_sources(quiesce_commands PRIVATE ranks/ranks_absent.cpp)
endif()
set(soname_suffix so.${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_definitions(quiesce_commands PRIVATE
  QUIESCE_LAPACK_LIBRARY="libquiesce-lapack.${soname_suffix}"
  QUIESCE_SCALAPACK_LIBRARY="libquiesce-scalapack.${soname_suffix}")
quiesce_compile_by_folder(quiesce_commands
  .+bench+matrices+solve+spectrum+terminal explore+report+run)

add_executable(quiesce_cli blas_pool.cpp command_line.cpp main.cpp)
set_target_properties(quiesce_cli PROPERTIES OUTPUT_NAME quiesce)
target_compile_definitions(quiesce_cli PRIVATE QUIESCE_VERSION="${PROJECT_VERSION}")
# Optimising CLI11 would double the time to compile it, for code that runs once.
target_compile_options(quiesce_cli PRIVATE -O1)
target_link_libraries(quiesce_cli PRIVATE quiesce_commands CLI11::CLI11)
foreach(library quiesce_lapack quiesce_scalapack)
  if(TARGET ${library})
    add_dependencies(quiesce_cli ${library})
  endif()
endforeach()
install(TARGETS quiesce_cli)
