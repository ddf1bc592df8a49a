if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  quiesce_python_test(sycl.wrapper test_wrapper.py
    QUIESCE_TEST_WRAPPER=$<TARGET_FILE:quiesce_wrapper>)
endif()
quiesce_python_test(sycl.gpu_builds test_gpu_builds.py
  QUIESCE_TEST_WRAPPER=$<TARGET_FILE:quiesce_wrapper> QUIESCE_TEST_CLANG_CUDA=${quiesce_has_clang_cuda})
