add_test(NAME install.moved_prefix COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/moved_prefix.sh ${CMAKE_COMMAND}
         ${CMAKE_CXX_COMPILER} ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/examples
         ${QUIESCE_HAS_LINALG} ${QUIESCE_HAS_CLI} ${QUIESCE_HAS_MPI} ${QUIESCE_HAS_SYCL}
         ${MPIEXEC_EXECUTABLE})
set_tests_properties(install.moved_prefix PROPERTIES TIMEOUT 300 ENVIRONMENT "${quiesce_mpi_environment}")

set(ways exports fetch_content)
if(QUIESCE_HAS_CLI AND QUIESCE_HAS_SYCL)
  list(APPEND ways deb)
endif()
if(QUIESCE_HAS_PYTHON)
  list(APPEND ways pip)
endif()
foreach(way IN LISTS ways)
  quiesce_python_test(install.${way} test_${way}.py PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/system/docs
    QUIESCE_TEST_BUILD=${PROJECT_BINARY_DIR} QUIESCE_TEST_BUILD_PYTHON=${Python_EXECUTABLE})
  # Two of them compile the project, and so should start first.
  set_tests_properties(install.${way} PROPERTIES TIMEOUT 900 COST 100)
endforeach()
