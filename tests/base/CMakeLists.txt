quiesce_test(base_test
  SOURCES host_test.cpp object_pool_test.cpp small_vector_test.cpp spawn_test.cpp text_test.cpp
  LIBRARIES quiesce_base)
if(TARGET quiesce_topology)
  target_sources(base_test PRIVATE topology_test.cpp)
  target_link_libraries(base_test PRIVATE quiesce_topology)
endif()
quiesce_compile_by_folder(base_test)
