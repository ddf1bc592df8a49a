quiesce_test(array_test SOURCES gpu_source_test.cpp LIBRARIES quiesce_arrays)
