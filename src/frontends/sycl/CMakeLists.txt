add_library(quiesce_sycl SHARED
  cpu/fiber_stacks.cpp cpu/item_loops.cpp cpu/item_places.cpp cpu/local_memory.cpp
  cpu/work_item_fibers.cpp
  async_errors.cpp attributes.cpp buffer.cpp buffer_destructor.cpp buffer_mutexes.cpp cleanup.cpp
  command.cpp cpu_info.cpp device.cpp device_filter.cpp device_globals.cpp errors.cpp event.cpp
  gpu_groups.cpp gpu_usm.cpp host_accessor.cpp native.cpp native_stream.cpp peer_access.cpp
  graph/api.cpp graph/executable_graph.cpp graph/graph_command.cpp graph/modifiable_graph.cpp
  kernel_list.cpp mangled_attributes.cpp placeholders.cpp plug_ins.cpp queue.cpp stream.cpp
  transfer.cpp usm.cpp usm_users.cpp)
if(QUIESCE_HAS_CUDA)
  target_sources(quiesce_sycl PRIVATE gpu/clock.cpp gpu/commands.cpp gpu/cuda_driver.cpp
    gpu/cuda_device.cpp gpu/info.cpp gpu/kernels.cpp gpu/transfers.cpp)
  target_link_libraries(quiesce_sycl PRIVATE quiesce_cuda_headers ${CMAKE_DL_LIBS})
else()
  target_sources(quiesce_sycl PRIVATE gpu/absent.cpp)
endif()
if(QUIESCE_HAS_OPENCL)
  target_sources(quiesce_sycl PRIVATE opencl/clock.cpp opencl/commands.cpp opencl/events.cpp
    opencl/hardware.cpp opencl/interop.cpp opencl/kernels.cpp opencl/launch.cpp
    opencl/native_queue.cpp opencl/opencl_device.cpp opencl/own_kernels.cpp opencl/transfers.cpp)
  target_link_libraries(quiesce_sycl PRIVATE quiesce_opencl_headers ${CMAKE_DL_LIBS})
else()
  target_sources(quiesce_sycl PRIVATE opencl/absent.cpp)
endif()
quiesce_compile_by_folder(quiesce_sycl .+cpu+graph)
quiesce_public_library(quiesce_sycl sycl)
set_target_properties(quiesce_sycl PROPERTIES OUTPUT_NAME quiesce-sycl)
target_link_libraries(quiesce_sycl PUBLIC quiesce
                      PRIVATE $<BUILD_INTERFACE:quiesce_base> ${QUIESCE_BOOST_CONTEXT_LIBRARY})
target_include_directories(quiesce_sycl SYSTEM PRIVATE ${QUIESCE_BOOST_INCLUDE_DIR})
target_compile_definitions(quiesce_sycl PRIVATE QUIESCE_VERSION="${PROJECT_VERSION}")
target_compile_options(quiesce_sycl PRIVATE -fno-semantic-interposition
  INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${quiesce_sycl_flags}>")
# Pending commands and its fork handlers outlive any plug-in that loaded it.
target_link_options(quiesce_sycl PRIVATE
  LINKER:-z,nodelete LINKER:-Bsymbolic-functions LINKER:--exclude-libs,ALL)
include(${PROJECT_SOURCE_DIR}/cmake/add_sycl_to_target.cmake)
