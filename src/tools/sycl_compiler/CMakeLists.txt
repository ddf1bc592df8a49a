file(RELATIVE_PATH installed_include ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH installed_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH built_include ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${PROJECT_SOURCE_DIR}/include)
file(RELATIVE_PATH built_library ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
list(JOIN quiesce_sycl_flags " " flags)
math(EXPR version_number
  "${PROJECT_VERSION_MAJOR} * 10000 + ${PROJECT_VERSION_MINOR} * 100 + ${PROJECT_VERSION_PATCH}")
get_property(loops_clang GLOBAL PROPERTY _quiesce_item_loops_clang)
configure_file(settings.hpp.in wrapper_settings.hpp @ONLY)

add_executable(quiesce_wrapper
  attribute_text.cpp capture_check.cpp clang_sources.cpp device_global_text.cpp
  dpcpp_options.cpp gpu_build.cpp installation.cpp kernel_check.cpp main.cpp module_text.cpp
  openmp.cpp process.cpp request.cpp spirv_build.cpp tokens.cpp whole_program.cpp)
set_target_properties(quiesce_wrapper PROPERTIES OUTPUT_NAME quiesce-c++)
target_include_directories(quiesce_wrapper PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(quiesce_wrapper PRIVATE quiesce_base)
target_compile_options(quiesce_wrapper PRIVATE -O1)
if(QUIESCE_HAS_LLVM)
  add_dependencies(quiesce_wrapper quiesce_item_loops quiesce_spirv_kernels)
endif()
install(TARGETS quiesce_wrapper)
set_property(GLOBAL PROPERTY _quiesce_wrapper ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/quiesce-c++)
quiesce_compile_by_folder(quiesce_wrapper)
