add_library(quiesce_failing_backend OBJECT failing_backend.cpp)
target_include_directories(quiesce_failing_backend PRIVATE ../..)
target_link_libraries(quiesce_failing_backend PRIVATE quiesce_engine)

# Builds the suite as conformance_`kind`, for the device that `kind`_target.hpp describes.
function(quiesce_conformance kind source)
  quiesce_test(conformance_${kind} PREFIX ${kind}. SOURCES ${source}
    LIBRARIES quiesce_engine quiesce_failing_backend quiesce_random_graph ${ARGN})
  target_compile_definitions(conformance_${kind} PRIVATE
    QUIESCE_TARGET="backends/conformance/${kind}_target.hpp")
endfunction()

quiesce_conformance(simulated conformance_test.cpp quiesce_simulated_device)
if(QUIESCE_HAS_OPENCL)
  quiesce_conformance(opencl conformance_test.cpp)
endif()
if(QUIESCE_HAS_NVCC)
  file(CONFIGURE OUTPUT conformance_test.cu CONTENT "#include \"backends/conformance/conformance_test.cpp\"\n")
  quiesce_conformance(cuda ${CMAKE_CURRENT_BINARY_DIR}/conformance_test.cu)
endif()
