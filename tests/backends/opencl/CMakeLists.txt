add_library(mock_opencl_driver MODULE mock_driver.cpp)
target_link_libraries(mock_opencl_driver PRIVATE quiesce_opencl_headers)
file(GENERATE OUTPUT mock_vendors/mock.icd CONTENT "$<TARGET_FILE:mock_opencl_driver>\n")

# It reaches OpenCL through the back end's own loader, so it starts, and skips, where there is none.
quiesce_test(opencl_test SOURCES backend_test.cpp choice_test.cpp kernel_test.cpp
  LIBRARIES quiesce_engine quiesce_opencl_headers)
target_compile_definitions(opencl_test PRIVATE
  QUIESCE_MOCK_VENDORS="${CMAKE_CURRENT_BINARY_DIR}/mock_vendors/")
add_dependencies(opencl_test mock_opencl_driver)
