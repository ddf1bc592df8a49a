quiesce_test(engine_test SOURCES
  api/data_test.cpp api/object_test.cpp api/parallel_for_test.cpp api/run_time_test.cpp
  api/teardown_test.cpp api/usage_test.cpp
  debug/access_check_test.cpp debug/deterministic_scheduler_test.cpp
  device/allocation_test.cpp device/cost_model_test.cpp device/device_test.cpp device/fault_test.cpp
  device/lending_test.cpp device/program_stream_test.cpp device/short_path_test.cpp
  graph/commute_test.cpp graph/failure_test.cpp graph/ordering_test.cpp graph/taken_errors_test.cpp
  graph/loan_registry_test.cpp
  memory/block_pool_test.cpp memory/coherence_test.cpp memory/spill_test.cpp
  replay/replay_test.cpp
  schedule/run_ahead_test.cpp schedule/scheduler_test.cpp
  submit/brief_test.cpp submit/nested_random_test.cpp submit/nested_test.cpp
  submit/parts_test.cpp submit/reduce_test.cpp submit/summary_test.cpp
  wait/deadlock_test.cpp wait/interruption_test.cpp wait/waiting_test.cpp
  ../support/manual_clock.cpp ../support/waits_test.cpp
  LIBRARIES quiesce_engine quiesce_local_cluster quiesce_random_graph quiesce_simulated_device)
if(QUIESCE_HAS_HWLOC)
  target_sources(engine_test PRIVATE schedule/worker_layout_test.cpp)
endif()
target_link_options(engine_test PRIVATE LINKER:--wrap=clock_gettime)
quiesce_compile_by_folder(engine_test api+debug+graph+submit device+memory+replay schedule+wait+../support)

quiesce_test(catalog_test SOURCES device/catalog_test.cpp
  LIBRARIES quiesce_engine quiesce_random_graph quiesce_simulated_device)

# quiesce_layer_test(layer [folder ...]): a test that links only that layer, the graph and those
# folders. It would not link if the layer needed more.
function(quiesce_layer_test layer)
  string(JOIN | folders interfaces graph ${layer} ${ARGN})
  set(pattern "quiesce_engine\\.dir[/.]*(Unity/unity_in_)?(${folders})[_/]")
  quiesce_test(${layer}_alone_test SOURCES ${layer}/${layer}_alone_test.cpp
    LIBRARIES "$<FILTER:$<TARGET_OBJECTS:quiesce_engine>,INCLUDE,${pattern}>" quiesce_base)
  add_dependencies(${layer}_alone_test quiesce_engine)
  target_include_directories(${layer}_alone_test PRIVATE ${PROJECT_SOURCE_DIR}/include)
endfunction()
quiesce_layer_test(graph)
quiesce_layer_test(memory)
quiesce_layer_test(schedule)
quiesce_layer_test(wait trace)

add_subdirectory(cluster)
add_subdirectory(trace)
