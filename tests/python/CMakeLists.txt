# The interpreter that the package was built for runs these, and needs NumPy 2 and pytest.
set(QUIESCE_TEST_PYTHON ${Python_EXECUTABLE})
foreach(topic construction elementwise errors exchange failures fusion indexing linalg reductions tasks
              edges foreign namespace scalars)
  quiesce_python_test(python.${topic} test_${topic}.py PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endforeach()
