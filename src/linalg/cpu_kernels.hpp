// The work on single tiles in host memory, done by CBLAS and LAPACKE.
#pragma once

#include "linalg/kernel_arguments.hpp"

namespace quiesce::linalg {

template <class T> struct cpu_kernels {
  static void gemm(const gemm_arguments<T>& how, blas_matrix<const T> a, blas_matrix<const T> b,
                   blas_matrix<T> c);
  static void rank_k(const rank_k_arguments<T>& how, blas_matrix<const T> a, blas_matrix<T> c);
  static void trsm(const trsm_arguments<T>& how, matrix_view<const T> a, matrix_view<T> b);
  /// Throws `not_positive_definite`.
  static void potrf(const potrf_arguments& how, matrix_view<T> a);
  static void copy(const copy_arguments& how, matrix_view<const T> a, matrix_view<T> b);
  static void fill(T value, matrix_view<T> a);
  /// A factor of zero clears NaNs too. If `hermitian`, the factor is real and the diagonal ends so.
  static void scale(T factor, bool hermitian, const window& tile, matrix_view<T> a);
};

} // namespace quiesce::linalg
