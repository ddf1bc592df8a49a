# LLVM's opt has LLVM's symbols when it loads the plug-in, so it links no library of LLVM's.
add_library(quiesce_spirv_kernels MODULE atomics.cpp code_generator.cpp divergence.cpp
  entry_point.cpp faults.cpp flatten.cpp host_module.cpp integers.cpp memory.cpp plug_in.cpp)
set_target_properties(quiesce_spirv_kernels PROPERTIES OUTPUT_NAME spirv_kernels PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${module_folder})
target_include_directories(quiesce_spirv_kernels PRIVATE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_include_directories(quiesce_spirv_kernels SYSTEM PRIVATE ${quiesce_llvm_root}/include)
target_compile_definitions(quiesce_spirv_kernels PRIVATE QUIESCE_VERSION="${PROJECT_VERSION}")
# Nearly all of its time is spent inside LLVM.
target_compile_options(quiesce_spirv_kernels PRIVATE -O0 -fno-rtti -fno-exceptions)
quiesce_compile_by_folder(quiesce_spirv_kernels)
install(TARGETS quiesce_spirv_kernels LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/${module_folder})
