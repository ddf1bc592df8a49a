# With QUIESCE_SYCL_GPU set, these are built for GPUs too, and run on one if it is there.
quiesce_test(sycl_test SOURCES accuracy_test.cpp attribute_test.cpp gpu_helper.cpp gpu_test.cpp
             graph_test.cpp group_test.cpp independence_test.cpp kernel_test.cpp memory_test.cpp
             native_test.cpp queue_test.cpp)
add_sycl_to_target(TARGET sycl_test)

add_executable(sycl_scenarios scenarios.cpp)
add_sycl_to_target(TARGET sycl_scenarios)
target_compile_options(sycl_scenarios PRIVATE ${quiesce_test_level})
add_library(sycl_plug_in MODULE plug_in.cpp)
target_link_libraries(sycl_plug_in PRIVATE quiesce::sycl)
# g++'s unique symbols would keep it loaded.
target_compile_options(sycl_plug_in PRIVATE -O0 $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
add_dependencies(sycl_scenarios sycl_plug_in)
list(JOIN QUIESCE_SYCL_GPU , gpus)
quiesce_python_test(sycl.programs test_programs.py QUIESCE_TEST_PLUG_IN=$<TARGET_FILE:sycl_plug_in>
  QUIESCE_TEST_SCENARIOS=$<TARGET_FILE:sycl_scenarios> QUIESCE_TEST_GPUS=${gpus}
  QUIESCE_TEST_COMMAND=$<$<BOOL:${QUIESCE_HAS_CLI}>:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/quiesce>)

if(NOT QUIESCE_SANITIZE)
  target_sources(sycl_test PRIVATE math_test.cpp same_values_test.cpp)
  quiesce_test(sycl_values_test SOURCES builtins_test.cpp narrow_float_test.cpp values_test.cpp
               LIBRARIES quiesce::sycl)
  # It asks for its items' places, which changes how all of a program's kernels run on the CPU.
  quiesce_test(sycl_extension_test SOURCES extension_test.cpp)
  add_sycl_to_target(TARGET sycl_extension_test)
endif()
quiesce_compile_by_folder(sycl_test)

# Whatever QUIESCE_SYCL_GPU says, these are built with SPIR-V. They run on the drivers in the
# folder QUIESCE_TEST_SPIRV_DRIVERS, or else on the system's.
function(quiesce_spirv_test)
  set(QUIESCE_SYCL_GPU ${QUIESCE_SYCL_GPU} spirv)
  add_executable(sycl_opencl_test opencl_test.cpp opencl_interop_test.cpp gpu_helper.cpp)
  add_sycl_to_target(TARGET sycl_opencl_test)
  target_link_libraries(sycl_opencl_test PRIVATE quiesce_test_main quiesce_opencl_headers
                        ${QUIESCE_TEST_OPENCL_LOADER})
  target_compile_options(sycl_opencl_test PRIVATE -O0)
  quiesce_compile_by_folder(sycl_opencl_test)
  if(QUIESCE_TEST_SPIRV_DRIVERS)
    set(drivers ENVIRONMENT OCL_ICD_VENDORS=${QUIESCE_TEST_SPIRV_DRIVERS})
  endif()
  gtest_discover_tests(sycl_opencl_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT ${QUIESCE_TEST_TIMEOUT} ${drivers})
endfunction()
set(QUIESCE_TEST_SPIRV_DRIVERS "" CACHE PATH "A folder with the .icd files of drivers that take SPIR-V")
find_library(QUIESCE_TEST_OPENCL_LOADER NAMES OpenCL libOpenCL.so.1)
if(NOT QUIESCE_HAS_LLVM)
  quiesce_skipped_test(sycl_opencl_test llvm)
elseif(NOT QUIESCE_HAS_OPENCL OR NOT QUIESCE_TEST_OPENCL_LOADER)
  quiesce_skipped_test(sycl_opencl_test opencl)
else()
  quiesce_spirv_test()
endif()
# Kernels call it to show that they reach into other files.
set_source_files_properties(gpu_helper.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
