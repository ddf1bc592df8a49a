// The work on single tiles in a GPU's memory. Every kernel enqueues and returns.
#pragma once

#include "linalg/kernel_arguments.hpp"

#include <quiesce/cuda.hpp>

namespace quiesce::linalg {

/// The kernels that need cuBLAS.
template <class T> class cuda_blas {
public:
  /// Loads the library on the first call. Null if it is missing, or in a build without CUDA.
  static const cuda_blas* load();

  virtual void gemm(cuda::context& gpu, const gemm_arguments<T>& how, blas_matrix<const T> a,
                    blas_matrix<const T> b, blas_matrix<T> c) const = 0;
  virtual void rank_k(cuda::context& gpu, const rank_k_arguments<T>& how, blas_matrix<const T> a,
                      blas_matrix<T> c) const = 0;
  virtual void trsm(cuda::context& gpu, const trsm_arguments<T>& how, blas_matrix<const T> a,
                    blas_matrix<T> b) const = 0;
  virtual void copy(cuda::context& gpu, matrix_view<const T> a, matrix_view<T> b) const = 0;

protected:
  ~cuda_blas() = default;
};

/// The kernels that need cuSOLVER, which is large enough to load only for them.
template <class T> class cuda_lapack {
public:
  /// As `cuda_blas::load`.
  static const cuda_lapack* load();

  /// The task fails with `not_positive_definite` once the device has finished.
  virtual void potrf(cuda::context& gpu, const potrf_arguments& how, blas_matrix<T> a) const = 0;

protected:
  ~cuda_lapack() = default;
};

} // namespace quiesce::linalg
