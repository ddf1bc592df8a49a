quiesce_test(linalg_test
  SOURCES
    blas_threads_test.cpp
    cholesky_test.cpp
    composition_test.cpp
    copy_test.cpp
    dense.cpp
    factors.cpp
    grid_factors_test.cpp
    grid_test.cpp
    lu_test.cpp
    matrix_test.cpp
    multiply_test.cpp
    norm_test.cpp
    places.cpp
    qr_test.cpp
    shares_test.cpp
    tiling_test.cpp
    triangular_test.cpp
    ${PROJECT_SOURCE_DIR}/src/linalg/swap_plan.cpp
    ${PROJECT_SOURCE_DIR}/src/linalg/tiling.cpp
  LIBRARIES quiesce::linalg quiesce_local_cluster quiesce_lapacke fmt::fmt)
target_precompile_headers(linalg_test PRIVATE places.hpp)
