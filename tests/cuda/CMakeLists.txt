# It links the static CUDA runtime, so it starts, and skips, where there is no driver.
quiesce_test(cuda_test SOURCES cuda_test.cu LIBRARIES quiesce::quiesce quiesce_random_graph)
quiesce_test(interop_test SOURCES interop_test.cu LIBRARIES quiesce::quiesce ${CMAKE_DL_LIBS})
