quiesce_test(check_test SOURCES check_test.cpp LIBRARIES quiesce_commands)

add_executable(mistakes mistakes.cpp)
target_link_libraries(mistakes PRIVATE quiesce::quiesce)

# The command is tested from outside, with NumPy and SciPy as the oracle.
function(quiesce_has_test_modules result python)
  execute_process(COMMAND ${python} -c "import numpy, pytest, scipy"
                  RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(QUIESCE_TEST_PYTHON python3 PATHS /usr/bin VALIDATOR quiesce_has_test_modules
             DOC "A Python that can import NumPy, SciPy and pytest")

# conftest.py also ends with this status when every test in a file is skipped.
set(skipped 77)
foreach(name bad_input bench explore files gpu mistakes real_matrices solve usage)
  if(QUIESCE_TEST_PYTHON)
    add_test(NAME command.${name}
             COMMAND ${QUIESCE_TEST_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
                     ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  else()
    add_test(NAME command.${name}
             COMMAND sh -c "echo 'No Python here has NumPy, SciPy and pytest' && exit ${skipped}")
  endif()
  set_tests_properties(command.${name} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE ${skipped})
  set_property(TEST command.${name} PROPERTY ENVIRONMENT
    QUIESCE_TEST_COMMAND=$<TARGET_FILE:quiesce_cli>
    QUIESCE_TEST_EXAMPLE=$<TARGET_FILE:example_forgotten_dependency>
    QUIESCE_TEST_MISTAKES=$<TARGET_FILE:mistakes>
    QUIESCE_TEST_MATRICES=${PROJECT_SOURCE_DIR}/../shared/matrices)
endforeach()
