# add_sycl_to_target(TARGET name [SOURCES ...]), as other SYCL implementations have it. Any source
# may have kernels, so the list is not needed.
function(add_sycl_to_target)
  cmake_parse_arguments(arg "" TARGET SOURCES ${ARGN})
  if(NOT TARGET "${arg_TARGET}")
    message(FATAL_ERROR "add_sycl_to_target needs TARGET and the name of a target, not: ${ARGN}")
  endif()
  # Unlike target_link_libraries, this goes with both of that command's signatures.
  set_property(TARGET ${arg_TARGET} APPEND PROPERTY LINK_LIBRARIES quiesce::sycl)
  set_property(TARGET ${arg_TARGET} APPEND PROPERTY INTERFACE_LINK_LIBRARIES quiesce::sycl)
endfunction()
