if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  quiesce_python_test(sycl.wrapper test_wrapper.py
    QUIESCE_TEST_WRAPPER=$<TARGET_FILE:quiesce_wrapper>)
endif()
foreach(name gpu_builds dpcpp_builds)
  quiesce_python_test(sycl.${name} test_${name}.py
    QUIESCE_TEST_WRAPPER=$<TARGET_FILE:quiesce_wrapper> QUIESCE_TEST_CLANG_CUDA=${quiesce_has_clang_cuda})
endforeach()
if(NOT QUIESCE_HAS_LLVM)
  quiesce_skipped_test(sycl.spirv_builds llvm)
else()
  quiesce_python_test(sycl.spirv_builds test_spirv_builds.py
    QUIESCE_TEST_WRAPPER=$<TARGET_FILE:quiesce_wrapper> QUIESCE_TEST_CLANG_CUDA=${quiesce_has_clang_cuda}
    QUIESCE_TEST_SPIRV_PROGRAM=$<$<TARGET_EXISTS:sycl_opencl_test>:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/sycl_opencl_test>
    QUIESCE_TEST_SPIRV_DRIVERS=${QUIESCE_TEST_SPIRV_DRIVERS})
endif()
