add_test(NAME install.moved_prefix COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/moved_prefix.sh ${CMAKE_COMMAND}
         ${CMAKE_CXX_COMPILER} ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/examples
         ${QUIESCE_HAS_LINALG} ${QUIESCE_HAS_CLI} ${QUIESCE_HAS_MPI} ${QUIESCE_HAS_SYCL}
         ${quiesce_has_clang_cuda} ${MPIEXEC_EXECUTABLE})
set_tests_properties(install.moved_prefix PROPERTIES TIMEOUT 300 COST 100
                     ENVIRONMENT "${quiesce_mpi_environment}")

set(ways exports fetch_content)
if(QUIESCE_HAS_CLI AND QUIESCE_HAS_SYCL)
  list(APPEND ways deb)
endif()
if(QUIESCE_HAS_PYTHON)
  list(APPEND ways pip)
  # What goes in the wheel is compiled through a cache, where pip's build of a clone finds it.
  find_program(QUIESCE_TEST_CCACHE ccache)
  if(QUIESCE_TEST_CCACHE AND CMAKE_BUILD_TYPE STREQUAL Release AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(cache ${PROJECT_BINARY_DIR}/ccache)
    set(launcher env CCACHE_DIR=${cache} CCACHE_MAXSIZE=300M CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
                 CCACHE_IGNOREOPTIONS=${quiesce_large_heap} ${QUIESCE_TEST_CCACHE})
    foreach(target quiesce_base quiesce_backends quiesce_engine quiesce_checkpoint quiesce_linalg
                   quiesce_arrays quiesce_io quiesce_commands quiesce_cli quiesce_lapack
                   quiesce_drop_in_routines quiesce_local_engine _core nanobind-static)
      if(TARGET ${target})
        set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "${launcher}")
      endif()
    endforeach()
  endif()
endif()
foreach(way IN LISTS ways)
  quiesce_python_test(install.${way} test_${way}.py PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/system/docs
    QUIESCE_TEST_BUILD=${PROJECT_BINARY_DIR} QUIESCE_TEST_BUILD_PYTHON=${Python_EXECUTABLE}
    QUIESCE_TEST_CACHE=${cache} QUIESCE_TEST_COMPILER=${CMAKE_CXX_COMPILER}
    QUIESCE_TEST_WERROR=${QUIESCE_WERROR})
  # Two of them compile the project, and so should start first.
  set_tests_properties(install.${way} PROPERTIES TIMEOUT 900 COST 100)
endforeach()
