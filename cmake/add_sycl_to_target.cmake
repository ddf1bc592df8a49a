# add_sycl_to_target(TARGET name [SOURCES ...]), as other SYCL implementations have it. Any source
# may have kernels, so the list is not needed.
#
# If the variable QUIESCE_SYCL_GPU lists architectures, such as sm_90 or spirv, quiesce-c++ --gpu
# compiles and links the target in the place of the project's compiler.
function(add_sycl_to_target)
  cmake_parse_arguments(arg "" TARGET SOURCES ${ARGN})
  if(NOT TARGET "${arg_TARGET}")
    message(FATAL_ERROR "add_sycl_to_target needs TARGET and the name of a target, not: ${ARGN}")
  endif()
  # Unlike target_link_libraries, this goes with both of that command's signatures.
  set_property(TARGET ${arg_TARGET} APPEND PROPERTY LINK_LIBRARIES quiesce::sycl)
  set_property(TARGET ${arg_TARGET} APPEND PROPERTY INTERFACE_LINK_LIBRARIES quiesce::sycl)
  if(NOT QUIESCE_SYCL_GPU)
    _quiesce_use_item_loops(${arg_TARGET})
    return()
  endif()

  get_property(wrapper GLOBAL PROPERTY _quiesce_wrapper)
  list(JOIN QUIESCE_SYCL_GPU , architectures)
  set(launcher ${wrapper} --gpu ${architectures} --internal-instead-of)
  set_target_properties(${arg_TARGET} PROPERTIES
    CXX_COMPILER_LAUNCHER "${launcher}" CXX_LINKER_LAUNCHER "${launcher}"
    DISABLE_PRECOMPILE_HEADERS ON CXX_SCAN_FOR_MODULES OFF)
  if(TARGET quiesce_wrapper)
    add_dependencies(${arg_TARGET} quiesce_wrapper)
  endif()
endfunction()

# Loads the plug-in that turns barrier kernels into loops, if it was built for the project's compiler.
function(_quiesce_use_item_loops target)
  get_property(plug_in GLOBAL PROPERTY _quiesce_item_loops)
  get_property(clang GLOBAL PROPERTY _quiesce_item_loops_clang)
  file(REAL_PATH "${CMAKE_CXX_COMPILER}" compiler)
  if(NOT compiler STREQUAL "${clang}")
    return()
  endif()
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-DQUIESCE_DETAIL_SYCL_LOOPS;-fpass-plugin=${plug_in}>")
  if(TARGET quiesce_item_loops)
    add_dependencies(${target} quiesce_item_loops)
  endif()
endfunction()
