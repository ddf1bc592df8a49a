# The interpreter that the package was built for runs these, and needs NumPy 2 and pytest.
set(QUIESCE_TEST_PYTHON ${Python_EXECUTABLE})
foreach(topic construction elementwise errors exchange exit failures fusion indexing linalg reductions tasks
              edges foreign limits namespace scalars)
  quiesce_python_test(python.${topic} test_${topic}.py PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endforeach()

quiesce_python_test(python.loops test_loops.py PYTHONPATH=${PROJECT_BINARY_DIR}/python)
if(QUIESCE_HAS_CUDA)
  add_library(mock_cuda_driver MODULE mock_cuda_driver.cpp)
  set_target_properties(mock_cuda_driver PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock_cuda)
  quiesce_python_test(python.beside_cuda test_beside_cuda.py PYTHONPATH=${PROJECT_BINARY_DIR}/python
                      QUIESCE_TEST_MOCK_CUDA=${CMAKE_CURRENT_BINARY_DIR}/mock_cuda)
endif()
