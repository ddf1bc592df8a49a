# An object library, so that its tests can reach what libquiesce does not export.
add_library(quiesce_engine OBJECT
  api/acquire.cpp api/allocate.cpp api/backends.cpp api/data.cpp api/dispatch.cpp api/event.cpp
  api/graph.cpp api/group.cpp api/launch_wait.cpp
  api/hints.cpp api/parallel_for.cpp api/process.cpp api/run_task.cpp api/runtime.cpp
  api/serial_blas.cpp
  api/runtime_impl.cpp api/settings.cpp api/task.cpp api/unloading.cpp
  cluster/blocking_collective.cpp cluster/clock_sync.cpp cluster/cluster_context.cpp
  cluster/collectives.cpp cluster/combiner.cpp cluster/comm_context.cpp cluster/contribution.cpp cluster/copy_cache.cpp
  cluster/distribute.cpp cluster/fingerprint.cpp cluster/global_deadlock.cpp cluster/inbound.cpp
  cluster/lost_write_check.cpp cluster/message_node.cpp cluster/node_share.cpp cluster/outbound.cpp
  cluster/peer_history.cpp cluster/progress_engine.cpp cluster/progress_thread.cpp
  cluster/protocols.cpp cluster/remote_errors.cpp cluster/step_runner.cpp cluster/traced_transport.cpp
  cluster/transfers.cpp cluster/wait_and_acquire.cpp
  debug/access_check.cpp debug/deterministic_scheduler.cpp debug/seeded_order.cpp
  device/allocations.cpp
  device/copy_queue.cpp device/cost_model.cpp device/device_catalog.cpp device/device_check.cpp
  device/device_choice.cpp device/device_executor.cpp device/device_set.cpp device/device_trace.cpp
  device/guests.cpp device/launch.cpp device/launch_relay.cpp
  device/lending.cpp device/network_pins.cpp device/placement.cpp device/stream_set.cpp
  graph/captures.cpp
  graph/changed_read.cpp graph/commute_locks.cpp graph/context.cpp graph/datum.cpp
  graph/datum_storage.cpp graph/error_log.cpp graph/error_summary.cpp graph/funnelled.cpp
  graph/graph.cpp
  graph/host_memory.cpp graph/loan_registry.cpp graph/node.cpp graph/node_pool.cpp
  graph/part_table.cpp graph/partition.cpp graph/plugin_errors.cpp graph/reduction_epoch.cpp
  graph/task_scope.cpp graph/unseen_errors.cpp
  interfaces/element_type.cpp interfaces/packing.cpp interfaces/refuse.cpp
  memory/allocation_cache.cpp memory/chunk_cache.cpp memory/host_pager.cpp memory/paged_block.cpp
  memory/pager_requests.cpp memory/pager_watch.cpp memory/spill_file.cpp
  memory/block_pool.cpp memory/direct_copies.cpp memory/directory.cpp
  memory/eviction.cpp memory/reservation.cpp
  replay/cpu_crew.cpp replay/device_capture.cpp replay/dissolve.cpp replay/recorded_graph.cpp
  replay/recorded_task.cpp replay/recorder.cpp replay/replay_plan.cpp replay/segment.cpp
  replay/segment_registry.cpp replay/segment_run.cpp
  schedule/back_pressure.cpp schedule/run_ahead.cpp schedule/scheduler.cpp
  schedule/temporary_window.cpp schedule/worker.cpp schedule/worker_layout.cpp
  submit/graph_edit.cpp submit/held_data.cpp submit/nested_cycles.cpp
  submit/nested_tasks.cpp submit/nested_waits.cpp
  submit/loan.cpp submit/local_runtime.cpp submit/parts.cpp
  submit/reduction.cpp submit/submit.cpp submit/summaries.cpp
  submit/sync_node.cpp submit/uses.cpp submit/view.cpp
  trace/trace_file.cpp trace/trace_spool.cpp trace/tracer.cpp
  wait/break_deadlock.cpp wait/deadlock.cpp wait/exit_deadline.cpp wait/exit_wait.cpp
  wait/inspect.cpp wait/live_runtimes.cpp wait/registry.cpp wait/scope_wait.cpp wait/stall.cpp
  wait/wait.cpp)
target_include_directories(quiesce_engine PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(quiesce_engine PUBLIC quiesce_base quiesce_backends)
target_compile_options(quiesce_engine PRIVATE -fno-semantic-interposition)
# These join the loads of neighbouring fields, which stall when the fields have just been stored one
# by one. On the path of a task they nearly always have.
target_compile_options(quiesce_engine PRIVATE
  "$<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize;-fno-store-merging>")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # Lets a prefetch claim its line for writing. Older processors treat it as a no-op.
  target_compile_options(quiesce_engine PRIVATE -mprfchw)
endif()
# Otherwise each folder is a unit, because a test reads from the objects which layer calls which.
if(QUIESCE_SANITIZE)
  set(joined api+debug+replay+submit cluster+device graph+interfaces wait+trace)
endif()
quiesce_compile_by_folder(quiesce_engine ${joined})

add_library(quiesce SHARED)
target_link_libraries(quiesce PRIVATE $<BUILD_INTERFACE:quiesce_engine>)
# Its threads, exit handlers and fork handlers outlive any plug-in that loaded it.
target_link_options(quiesce PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
quiesce_public_library(quiesce quiesce)
