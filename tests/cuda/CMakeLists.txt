if(NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "The CUDA back end's tests are off: nvcc was not found")
  return()
endif()
set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
enable_language(CUDA)

# It links the static CUDA runtime, so it starts, and skips, where there is no driver.
quiesce_test(cuda_test SOURCES cuda_test.cu LIBRARIES quiesce::quiesce quiesce_random_graph)
# CMake before 3.25.2 does not know that nvcc has C++20.
target_compile_options(cuda_test PRIVATE -std=c++20)
