# Each example checks its own result, so running it is its test.
function(quiesce_example name library)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE ${library})
  add_test(NAME example.${name} COMMAND example_${name})
  set_tests_properties(example.${name} PROPERTIES TIMEOUT 60)
endfunction()

quiesce_example(axpy quiesce::quiesce)
quiesce_example(deadlock quiesce::quiesce)
quiesce_example(forgotten_dependency quiesce::quiesce)
if(QUIESCE_HAS_LINALG)
  quiesce_example(cholesky quiesce::linalg)
endif()
