file(GENERATE OUTPUT engine_objects.txt CONTENT "$<TARGET_OBJECTS:quiesce_engine>")
quiesce_python_test(layers test_layers.py
  QUIESCE_TEST_ENGINE_OBJECTS=${CMAKE_CURRENT_BINARY_DIR}/engine_objects.txt)
