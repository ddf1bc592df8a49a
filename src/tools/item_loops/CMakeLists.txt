# Clang has LLVM's symbols when it loads the plug-in, so it links no library of LLVM's.
add_library(quiesce_item_loops MODULE carried_values.cpp cuts.cpp divergence.cpp flatten.cpp
  kernel.cpp llvm_faults.cpp lockstep.cpp memory.cpp plug_in.cpp regions.cpp wide_vectors.cpp)
set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${module_folder})
set_target_properties(quiesce_item_loops PROPERTIES OUTPUT_NAME item_loops PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${folder})
target_include_directories(quiesce_item_loops PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(quiesce_item_loops SYSTEM PRIVATE ${quiesce_llvm_root}/include)
target_compile_definitions(quiesce_item_loops PRIVATE QUIESCE_VERSION="${PROJECT_VERSION}")
# Nearly all of its time is spent inside LLVM.
target_compile_options(quiesce_item_loops PRIVATE -O0 -fno-rtti -fno-exceptions)
quiesce_compile_by_folder(quiesce_item_loops)
install(TARGETS quiesce_item_loops LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/${module_folder})
set_property(GLOBAL PROPERTY _quiesce_item_loops ${folder}/item_loops.so)
set_property(GLOBAL PROPERTY _quiesce_item_loops_clang ${quiesce_clang})
