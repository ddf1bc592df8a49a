# How every target of the project is compiled.

set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# Under the libraries' folder, for what is loaded and not linked.
set(module_folder quiesce-${PROJECT_VERSION})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
file(RELATIVE_PATH quiesce_bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(CMAKE_INSTALL_RPATH "$ORIGIN" "$ORIGIN/${quiesce_bin_to_lib}")

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX,Fortran>:-Wall;-Wextra;-Wpedantic>")
if(QUIESCE_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX,Fortran>:-Werror>)
endif()
# g++ spends a fifth of its time on collecting garbage. With memory to spare, it waits for 2 GB of it.
cmake_host_system_information(RESULT quiesce_machine QUERY TOTAL_PHYSICAL_MEMORY NUMBER_OF_LOGICAL_CORES)
list(JOIN quiesce_machine / quiesce_machine)
math(EXPR quiesce_mebibytes_a_core ${quiesce_machine})
if(QUIESCE_TESTS AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND quiesce_mebibytes_a_core GREATER 6000)
  set(quiesce_large_heap --param=ggc-min-heapsize=2000000)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:${quiesce_large_heap}>
                      $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${quiesce_large_heap}>)
endif()
if(QUIESCE_SANITIZE)
  add_compile_options(-fsanitize=${QUIESCE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${QUIESCE_SANITIZE})
  if(QUIESCE_SANITIZE MATCHES address AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # The same checks as calls, which compile in half the time.
    add_compile_options(--param=asan-instrumentation-with-call-threshold=0)
  endif()
endif()

# Compiles the sources of each of `target`'s folders as one unit, which takes a third of the time.
# A further argument such as api+submit joins those folders, which then parse and optimise their
# common headers once. Call it after the last source has been added. Private names must then differ.
function(quiesce_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${QUIESCE_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(folder ./${source} DIRECTORY)
    cmake_path(NORMAL_PATH folder)
    foreach(joined IN LISTS ARGN)
      string(REPLACE + ";" members ${joined})
      if(folder IN_LIST members)
        list(GET members 0 folder)
      endif()
    endforeach()
    if(NOT IS_ABSOLUTE ${source})
      string(MAKE_C_IDENTIFIER "in/${folder}" group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# Makes `target` one of the installed libraries, known to users as quiesce::`name`. A third argument
# is its own list of exports.
function(quiesce_public_library target name)
  add_library(quiesce::${name} ALIAS ${target})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name}
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  if(ARGN)
    set(exports ${ARGN})
  endif()
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${exports})
  install(TARGETS ${target} EXPORT quiesce-targets)
endfunction()
