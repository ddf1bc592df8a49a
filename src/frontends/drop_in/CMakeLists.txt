# Two libraries have the entry points. They go into programs that we know nothing of, so they bring
# no other library along: not even the C++ one, which could be older than what the program needs.
# The engine is in two modules that they load when a call is worth it.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

function(quiesce_entry_library target name)
  quiesce_public_library(${target} ${name} ${exports})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME quiesce-${name}
                        INTERFACE_COMPILE_FEATURES "")
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:quiesce_base>)
  target_compile_options(${target} PRIVATE -fno-exceptions)
  target_link_options(${target} PRIVATE LINKER:--as-needed LINKER:-z,nodelete)
  if(NOT QUIESCE_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    # One symbol serves both widths of integers, so its type matches its callers' only in the ABI.
    target_compile_options(${target} PRIVATE -fno-sanitize=function)
  endif()
endfunction()

function(quiesce_engine_module target name)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} PREFIX "" INSTALL_RPATH "$ORIGIN/.."
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${module_folder})
  target_link_libraries(${target} PRIVATE quiesce_drop_in_routines)
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/${module_folder})
endfunction()

add_library(quiesce_lapack SHARED
  entry/arguments.cpp entry/decode.cpp entry/dlopen.cpp entry/enter.cpp entry/global_scope.cpp
  entry/lapack_symbols.cpp entry/loader_lock.cpp entry/modules.cpp entry/offer.cpp entry/real_library.cpp
  entry/settings.cpp entry/summary.cpp entry/workspace.cpp)
quiesce_entry_library(quiesce_lapack lapack)
quiesce_compile_by_folder(quiesce_lapack)
set_source_files_properties(entry/lapack_symbols.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(entry/dlopen.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS "-O2;-foptimize-sibling-calls;-fno-sanitize=all")
# The linker would drop the program's own BLAS if we define all that the program calls.
target_link_options(quiesce_lapack INTERFACE
  $<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,quiesce_scalapack>>:LINKER:--no-as-needed>)

add_library(quiesce_drop_in_routines STATIC engine/cost_model.cpp
  engine/perform.cpp engine/products.cpp engine/reflections.cpp engine/spectra.cpp engine/systems.cpp)
target_link_libraries(quiesce_drop_in_routines PUBLIC quiesce::linalg quiesce_base)
# They only submit tasks.
target_compile_options(quiesce_drop_in_routines PRIVATE -O1 -Wno-psabi)
quiesce_compile_by_folder(quiesce_drop_in_routines)

add_library(quiesce_local_engine MODULE engine/local_engine.cpp)
quiesce_engine_module(quiesce_local_engine local_engine)
add_dependencies(quiesce_lapack quiesce_local_engine)

set(mpi_soname "an MPI")
if(QUIESCE_HAS_MPI)
  list(GET MPI_CXX_LIBRARIES -1 mpi_library)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${mpi_library} OUTPUT_VARIABLE headers)
  if(headers MATCHES "SONAME +([^\n]+)")
    set(mpi_soname ${CMAKE_MATCH_1})
  endif()

  add_library(quiesce_scalapack SHARED entry/scalapack_symbols.cpp)
  quiesce_entry_library(quiesce_scalapack scalapack)
  target_link_libraries(quiesce_scalapack PUBLIC quiesce_lapack)

  add_library(quiesce_grid_engine MODULE engine/grid_engine.cpp)
  quiesce_engine_module(quiesce_grid_engine grid_engine)
  target_link_libraries(quiesce_grid_engine PRIVATE quiesce::mpi)
  add_dependencies(quiesce_scalapack quiesce_grid_engine)
endif()
target_compile_definitions(quiesce_lapack PRIVATE
  QUIESCE_MODULE_FOLDER="${module_folder}" QUIESCE_MPI_SONAME="${mpi_soname}"
  QUIESCE_BLAS_PREFIX="${quiesce_blas_prefix}")
