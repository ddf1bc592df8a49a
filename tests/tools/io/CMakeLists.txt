quiesce_test(io_test
  SOURCES fuzz_readers.cpp fuzz_test.cpp host_memory_test.cpp matrix_market_test.cpp npy_test.cpp
          writer_test.cpp
  LIBRARIES quiesce_io)
quiesce_compile_by_folder(io_test)
