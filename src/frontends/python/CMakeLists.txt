# The extension module. The build folder gets a whole package, for the tests to import.
nanobind_add_module(_core NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS
  algebra.cpp array_object.cpp array_type.cpp constants.cpp errors.cpp exchange.cpp
  guarded.cpp importing.cpp interpreter.cpp module.cpp operators.cpp primitives.cpp
  shortcuts.cpp subscripts.cpp tasks.cpp values.cpp views.cpp)
target_link_libraries(_core PRIVATE quiesce_arrays)
if(QUIESCE_HAS_CHECKPOINT)
  target_sources(_core PRIVATE checkpoints.cpp)
  target_link_libraries(_core PRIVATE quiesce_checkpoint)
else()
  target_sources(_core PRIVATE checkpoints_absent.cpp)
endif()
target_compile_definitions(_core PRIVATE QUIESCE_VERSION="${PROJECT_VERSION}")
target_compile_options(_core PRIVATE -O2)
target_compile_options(nanobind-static PRIVATE -w)
quiesce_compile_by_folder(_core)

set(sources ${PROJECT_SOURCE_DIR}/python/quiesce)
set(package ${PROJECT_BINARY_DIR}/python/quiesce)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${sources} ${sources}/*)
list(REMOVE_ITEM entries __pycache__)
file(MAKE_DIRECTORY ${package})
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${sources}/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

# For packagers. pip's builds are installed by cmake/wheel.cmake.
if(QUIESCE_PYTHON_INSTALL_DIR)
  set(installed ${QUIESCE_PYTHON_INSTALL_DIR}/quiesce)
  cmake_path(ABSOLUTE_PATH installed BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE whole)
  file(RELATIVE_PATH to_libraries ${whole} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/${to_libraries}")
  install(TARGETS _core LIBRARY DESTINATION ${installed})
  install(DIRECTORY ${sources}/ DESTINATION ${installed} PATTERN __pycache__ EXCLUDE)
endif()
