add_executable(planted_skip planted_skip.cpp)
target_link_libraries(planted_skip PRIVATE quiesce_test_main)
target_compile_options(planted_skip PRIVATE -O0)
quiesce_python_test(skips test_skips.py QUIESCE_TEST_PROGRAM=$<TARGET_FILE:planted_skip>)
