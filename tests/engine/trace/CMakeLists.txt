add_executable(traced_program traced_program.cpp)
target_link_libraries(traced_program PRIVATE
  quiesce_engine quiesce_random_graph quiesce_simulated_device)
set(settings QUIESCE_TEST_PROGRAM=$<TARGET_FILE:traced_program>)

if(QUIESCE_HAS_CUDA)
  add_library(nvtx_listener MODULE nvtx_listener.cpp)
  target_link_libraries(nvtx_listener PRIVATE quiesce_cuda_headers)
  list(APPEND settings QUIESCE_TEST_NVTX=$<TARGET_FILE:nvtx_listener>)
endif()

quiesce_python_test(trace test_trace.py ${settings})
quiesce_test(spool_test SOURCES spool_test.cpp LIBRARIES quiesce_engine)

if(QUIESCE_HAS_MPI)
  add_executable(traced_ranks traced_ranks.cpp)
  target_link_libraries(traced_ranks PRIVATE quiesce::mpi)
  quiesce_python_test(trace.ranks test_ranks.py ${quiesce_mpi_environment}
    MPIEXEC=${MPIEXEC_EXECUTABLE} QUIESCE_TEST_PROGRAM=$<TARGET_FILE:traced_ranks>)
endif()
