# A compiled module suits only its compiler, so programs get the source.
install(FILES quiesce.f90 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/quiesce)
if(QUIESCE_HAS_FORTRAN)
  add_library(quiesce_fortran STATIC quiesce.f90)
  set_target_properties(quiesce_fortran PROPERTIES Fortran_MODULE_DIRECTORY modules)
  target_include_directories(quiesce_fortran INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/modules)
  target_link_libraries(quiesce_fortran PUBLIC quiesce_c)
  target_compile_options(quiesce_fortran PUBLIC -O0 -std=f2008 -fcheck=all)
endif()
