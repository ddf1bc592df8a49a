# Takes BLAS and LAPACKE from PyPI's scipy-openblas32, whose names all start with scipy_. It sets
# what the search for the system's would.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import scipy_openblas32 as it; print(*it.__path__)"
                OUTPUT_VARIABLE quiesce_pypi_blas OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT quiesce_pypi_blas)
  message(FATAL_ERROR "${Python_EXECUTABLE} cannot import scipy_openblas32. Install it with pip, or "
                      "set QUIESCE_PYPI_BLAS to OFF to use the system's BLAS.")
endif()

set(quiesce_blas_prefix scipy_)
set(QUIESCE_CBLAS_INCLUDE_DIR ${PROJECT_BINARY_DIR}/pypi_blas)
set(QUIESCE_LAPACKE_INCLUDE_DIR ${QUIESCE_CBLAS_INCLUDE_DIR})
set(QUIESCE_LAPACKE_LIBRARY ${quiesce_pypi_blas}/lib/libscipy_openblas.so)
set(LAPACK_FOUND ON)
add_link_options(LINKER:-rpath-link,${quiesce_pypi_blas}/lib)

# Our sources use the plain names. These headers include the package's and map those names to its.
foreach(header cblas.h lapacke.h)
  file(READ ${quiesce_pypi_blas}/include/${header} text)
  string(REGEX MATCHALL "scipy_(cblas|LAPACKE)_[a-z0-9_]+" names "${text}")
  list(TRANSFORM names REPLACE "scipy_(.+)" "#define \\1 \\0")
  list(JOIN names "\n" names)
  file(CONFIGURE OUTPUT ${QUIESCE_CBLAS_INCLUDE_DIR}/${header}
       CONTENT "#include \"${quiesce_pypi_blas}/include/${header}\"\n${names}\n" @ONLY)
endforeach()

# We declare these ourselves.
set(names dlaed4_ dlasd4_ openblas_get_config openblas_get_parallel)
list(TRANSFORM names REPLACE ".+" "\\0=scipy_\\0")
add_library(LAPACK::LAPACK INTERFACE IMPORTED)
target_compile_definitions(LAPACK::LAPACK INTERFACE ${names})
