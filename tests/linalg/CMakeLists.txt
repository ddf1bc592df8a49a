quiesce_test(linalg_test
  SOURCES
    blas_threads_test.cpp
    cholesky_test.cpp
    composition_test.cpp
    copy_test.cpp
    dense.cpp
    matrix_test.cpp
    multiply_test.cpp
    norm_test.cpp
    places.cpp
    tiling_test.cpp
    triangular_solve_test.cpp
    ${PROJECT_SOURCE_DIR}/src/linalg/tiling.cpp
  LIBRARIES quiesce::linalg quiesce_lapacke fmt::fmt)
