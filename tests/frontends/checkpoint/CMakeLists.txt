quiesce_test(checkpoint_test SOURCES checkpoint_test.cpp
             LIBRARIES quiesce::checkpoint quiesce_local_cluster)
if(QUIESCE_HAS_LINALG)
  target_link_libraries(checkpoint_test PRIVATE quiesce::linalg)
  target_sources(checkpoint_test PRIVATE matrix_test.cpp)
endif()
quiesce_compile_by_folder(checkpoint_test)
