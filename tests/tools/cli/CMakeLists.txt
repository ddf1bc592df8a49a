# These cases would spend minutes in the test's own loops. Smaller ones run the same checks.
if(QUIESCE_SANITIZE)
  set(filter "-*from_a_sum_of_64000:*from_any_stage_of_a_solver")
endif()
quiesce_test(check_test FILTER ${filter} SOURCES check_test.cpp LIBRARIES quiesce_commands)

add_executable(mistakes mistakes.cpp)
target_link_libraries(mistakes PRIVATE quiesce::quiesce)

# The command is tested from outside, with NumPy and SciPy as the oracle.
set(topics bad_input bench explore files formats gpu mistakes real_matrices report solve spectrum usage)
if(NOT QUIESCE_SANITIZE)
  list(APPEND topics progress report_page run)
endif()
foreach(name IN LISTS topics)
  quiesce_python_test(command.${name} test_${name}.py
    QUIESCE_TEST_COMMAND=$<TARGET_FILE:quiesce_cli>
    QUIESCE_TEST_EXAMPLE=$<TARGET_FILE:example_forgotten_dependency>
    QUIESCE_TEST_MISTAKES=$<TARGET_FILE:mistakes>
    QUIESCE_TEST_MATRICES=${PROJECT_SOURCE_DIR}/../shared/matrices)
endforeach()

if(QUIESCE_HAS_MPI)
  quiesce_python_test(command.ranks test_ranks.py ${quiesce_mpi_environment}
    QUIESCE_TEST_COMMAND=$<TARGET_FILE:quiesce_cli> QUIESCE_TEST_MPIEXEC=${MPIEXEC_EXECUTABLE}
    QUIESCE_TEST_MATRICES=${PROJECT_SOURCE_DIR}/../shared/matrices)
endif()
