add_subdirectory(host)

# The engine is an object library so that its tests can reach what libquiesce does not export.
add_library(quiesce_engine OBJECT
  cluster/agreement.cpp cluster/copy_cache.cpp cluster/distribute.cpp cluster/exchange.cpp
  cluster/inbound.cpp cluster/membership.cpp cluster/node_share.cpp cluster/outbound.cpp
  cluster/pair_log.cpp cluster/post_office.cpp cluster/remote_errors.cpp cluster/transfers.cpp
  cluster/traced_network.cpp cluster/watchdog.cpp cluster/ballot.cpp cluster/view_audit.cpp
  cluster/fingerprint.cpp
  device/copy_queue.cpp device/device_catalog.cpp device/device_check.cpp
  device/device_set.cpp device/driver.cpp device/launch.cpp device/lending.cpp
  device/registry.cpp device/stream_set.cpp
  graph/error_log.cpp graph/graph.cpp graph/ledger.cpp graph/node.cpp graph/node_pool.cpp
  graph/element_type.cpp graph/error_summary.cpp graph/part_table.cpp graph/unseen_errors.cpp
  graph/partition.cpp graph/turns.cpp
  loader/loaded_objects.cpp loader/plugins.cpp
  memory/block_pool.cpp memory/directory.cpp memory/eviction.cpp memory/host_memory.cpp
  memory/loan_registry.cpp memory/reservation.cpp
  runtime/access_check.cpp runtime/core.cpp runtime/exit_wait.cpp runtime/unloading.cpp
  runtime/data.cpp runtime/event.cpp runtime/group.cpp runtime/lifecycle.cpp
  runtime/process.cpp runtime/runtime.cpp runtime/settings.cpp runtime/submit.cpp runtime/view.cpp
  runtime/waits.cpp runtime/graph_edit.cpp runtime/loan.cpp runtime/packing.cpp
  runtime/parallel_for.cpp runtime/parts.cpp runtime/reduction.cpp runtime/relay.cpp runtime/uses.cpp
  schedule/back_pressure.cpp schedule/blas_threads.cpp schedule/cost_model.cpp
  schedule/cpu_count.cpp schedule/placement.cpp schedule/scheduler.cpp schedule/seeded_order.cpp
  schedule/sequencer.cpp schedule/worker.cpp
  sync/affinity.cpp sync/thread_set.cpp
  trace/device_trace.cpp trace/trace_file.cpp trace/trace_spool.cpp trace/tracer.cpp
  wait/break_deadlock.cpp wait/deadlock.cpp wait/device_spin.cpp wait/inspect.cpp
  wait/registry.cpp wait/stall.cpp wait/thread_state.cpp
  wait/wait.cpp)
target_include_directories(quiesce_engine PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(quiesce_engine PUBLIC quiesce_host fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(quiesce_engine PRIVATE -fno-semantic-interposition)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # Lets a prefetch claim its line for writing. Older processors treat it as a no-op.
  target_compile_options(quiesce_engine PRIVATE -mprfchw)
endif()

if(QUIESCE_HAS_CUDA)
  target_sources(quiesce_engine PRIVATE
    loader/cuda_api.cpp cuda/family.cpp cuda/gpu.cpp cuda/library_handles.cpp
    cuda/nvtx.cpp cuda/staged_copier.cpp)
  target_link_libraries(quiesce_engine PRIVATE quiesce_cuda_headers)
else()
  target_sources(quiesce_engine PRIVATE cuda/absent.cpp)
endif()

if(QUIESCE_HAS_OPENCL)
  target_sources(quiesce_engine PRIVATE
    opencl/api.cpp opencl/buffer_table.cpp opencl/copier.cpp opencl/device.cpp opencl/family.cpp
    opencl/gpu_nodes.cpp opencl/hardware.cpp opencl/kernel_cache.cpp opencl/programs.cpp
    opencl/parameter_types.cpp opencl/queue_set.cpp)
  target_link_libraries(quiesce_engine PRIVATE quiesce_opencl_headers)
else()
  target_sources(quiesce_engine PRIVATE opencl/absent.cpp)
endif()

quiesce_compile_by_folder(quiesce_engine)

add_library(quiesce SHARED)
target_link_libraries(quiesce PRIVATE $<BUILD_INTERFACE:quiesce_engine>)
# Its threads, exit handlers and fork handlers outlive any plug-in that loaded it.
target_link_options(quiesce PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
quiesce_public_library(quiesce quiesce)

if(QUIESCE_HAS_MPI)
  add_subdirectory(mpi)
endif()
if(QUIESCE_HAS_SYCL)
  add_subdirectory(sycl)
endif()
if(QUIESCE_HAS_LINALG)
  add_subdirectory(linalg)
endif()
if(QUIESCE_HAS_PYTHON)
  add_subdirectory(array)
endif()
if(QUIESCE_HAS_CLI)
  add_subdirectory(io)
  add_subdirectory(cli)
endif()
