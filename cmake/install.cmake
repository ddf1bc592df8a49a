# The headers, the CMake package and the pkg-config modules. All survive moving the prefix.

include(CMakePackageConfigHelpers)

install(DIRECTORY include/ TYPE INCLUDE)

set(quiesce_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/quiesce)
install(EXPORT quiesce-targets NAMESPACE quiesce:: FILE quiesce-config.cmake
        DESTINATION ${quiesce_package_dir})
write_basic_package_version_file(quiesce-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/quiesce-config-version.cmake DESTINATION ${quiesce_package_dir})

function(quiesce_install_module module description requires)
  file(RELATIVE_PATH to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
       ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/module.pc.in ${module}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

quiesce_install_module(quiesce "${PROJECT_DESCRIPTION}" "")
if(QUIESCE_HAS_LINALG)
  quiesce_install_module(quiesce-linalg "Tiled linear algebra on Quiesce" quiesce)
endif()
