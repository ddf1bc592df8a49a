# The headers, the CMake package and the pkg-config modules. All survive moving the prefix.

include(CMakePackageConfigHelpers)

install(DIRECTORY include/quiesce TYPE INCLUDE)

set(quiesce_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/quiesce)
install(EXPORT quiesce-targets NAMESPACE quiesce:: DESTINATION ${quiesce_package_dir})
file(RELATIVE_PATH to_programs ${CMAKE_INSTALL_FULL_LIBDIR}/cmake/quiesce ${CMAKE_INSTALL_FULL_BINDIR})
configure_file(cmake/quiesce-config.cmake.in quiesce-config.cmake @ONLY)
write_basic_package_version_file(quiesce-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/quiesce-config.cmake
              ${PROJECT_BINARY_DIR}/quiesce-config-version.cmake DESTINATION ${quiesce_package_dir})

function(quiesce_install_module module description requires)
  file(RELATIVE_PATH to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
       ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/module.pc.in ${module}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

quiesce_install_module(quiesce "${PROJECT_DESCRIPTION}" "")
if(QUIESCE_HAS_MPI)
  list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND " -isystem" OUTPUT_VARIABLE more_cflags)
  list(TRANSFORM MPI_CXX_COMPILE_DEFINITIONS PREPEND " -D" OUTPUT_VARIABLE definitions)
  list(TRANSFORM MPI_CXX_LIBRARIES PREPEND " " OUTPUT_VARIABLE more_libs)
  string(JOIN "" more_cflags ${more_cflags} ${definitions})
  string(JOIN "" more_libs ${more_libs})
  if(MPI_CXX_LINK_FLAGS) # Among them is the path to an MPI that the loader does not know.
    string(APPEND more_libs " ${MPI_CXX_LINK_FLAGS}")
  endif()
  quiesce_install_module(quiesce-mpi "Quiesce over MPI" quiesce)
  unset(more_cflags)
  unset(more_libs)
endif()
if(QUIESCE_HAS_SYCL)
  string(JOIN " " more_cflags " -std=gnu++20" ${quiesce_sycl_flags})
  quiesce_install_module(quiesce-sycl "SYCL 2020 on Quiesce" quiesce)
  unset(more_cflags)
  install(DIRECTORY include/CL include/sycl TYPE INCLUDE)
  install(FILES cmake/add_sycl_to_target.cmake DESTINATION ${quiesce_package_dir})
endif()
if(QUIESCE_HAS_LINALG)
  quiesce_install_module(quiesce-linalg "Tiled linear algebra on Quiesce" quiesce)
endif()
if(QUIESCE_HAS_CHECKPOINT)
  quiesce_install_module(quiesce-checkpoint "Checkpoints of Quiesce's data" quiesce)
endif()
