add_library(cluster_cases OBJECT
  collective_error_test.cpp guarantee_test.cpp random_test.cpp transfer_test.cpp)
target_link_libraries(cluster_cases PUBLIC quiesce_engine quiesce_local_cluster GTest::gmock)
target_compile_options(cluster_cases PRIVATE ${quiesce_test_level})
quiesce_compile_by_folder(cluster_cases)
set(parts cluster_cases quiesce_engine quiesce_local_cluster quiesce_random_graph
          quiesce_simulated_device)
quiesce_test(cluster_test SOURCES on_threads.cpp interleaving_test.cpp LIBRARIES ${parts})

if(QUIESCE_HAS_MPI)
  # The simulated device needs the engine's insides, so the transport is linked in beside them.
  add_executable(mpi_test on_mpi.cpp)
  target_link_libraries(mpi_test PRIVATE ${parts} quiesce_mpi_transport GTest::gtest_main)
  foreach(ranks 1 2 3 4)
    quiesce_mpi_test(mpi.${ranks} ${ranks} mpi_test --gtest_brief=1)
  endforeach()

  add_executable(mpi_scenarios scenarios.cpp)
  target_link_libraries(mpi_scenarios PRIVATE quiesce::mpi ${CMAKE_DL_LIBS})
  add_library(mpi_plug_in MODULE plug_in.cpp)
  target_link_libraries(mpi_plug_in PRIVATE quiesce::quiesce)
  # A library with unique symbols is never unloaded.
  target_compile_options(mpi_plug_in PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
  add_dependencies(mpi_scenarios mpi_plug_in)
  quiesce_python_test(mpi.jobs test_jobs.py ${quiesce_mpi_environment} MPIEXEC=${MPIEXEC_EXECUTABLE}
    SCENARIOS=$<TARGET_FILE:mpi_scenarios> HEAT=$<TARGET_FILE:heat>
    PLUG_IN=$<TARGET_FILE:mpi_plug_in>)
endif()
