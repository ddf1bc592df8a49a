// What the files of GPU kernels share: loading, NVIDIA's types, and the kernels beside cuBLAS's.
#pragma once

#include "base/loader/cuda_library.hpp"
#include "frontends/linalg/kernels/arguments.hpp"
#include "frontends/linalg/kernels/safe_range.hpp"
#include "frontends/linalg/kernels/scalars.hpp"

#include <quiesce/cuda.hpp>

#include <cublas_v2.h>
#include <fmt/format.h>

namespace quiesce::linalg {

/// The one `Functions` of the process, or null if its constructor could not load a library.
template <class Functions> const Functions* load_once() {
  static const Functions* const loaded = []() -> const Functions* {
    try {
      // Never destroyed: tasks that are finished at exit still use it.
      return new Functions;
    } catch (const device_error&) {
      return nullptr;
    }
  }();
  return loaded;
}

template <class T>
using cuda_scalar = decltype(version_for<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

/// For device memory only: on the host, `std::complex` is not aligned as CUDA's types are.
template <class T> auto* to_cuda(T* elements) noexcept {
  using element = cuda_scalar<std::remove_const_t<T>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const element, element>*>(
      elements);
}

inline cublasFillMode_t to_cuda(triangle part) noexcept {
  return part == triangle::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

/// What is done through the driver alone.
template <class T> struct cuda_elements {
  static void copy(cuda::context& gpu, matrix_view<const T> a, matrix_view<T> b);
  static void copy_triangle(cuda::context& gpu, const window& piece, matrix_view<const T> a,
                            matrix_view<T> b);
  static void clear(cuda::context& gpu, matrix_view<T> a);
  static void set_identity(cuda::context& gpu, matrix_view<T> a);
  static void swap_rows(cuda::context& gpu, matrix_view<T> a, const row_swaps<T>& swaps);
  /// Lowers `info`, or sets it if it is zero, to the first column, counted from 1, whose element on
  /// the diagonal has no positive real part.
  static void check_pivots(cuda::context& gpu, matrix_view<T> a, int* info);
};

/// What one integer of `safe_range`'s flags describes.
enum class flags_for : std::uint8_t { all, column, row };

/// Scaling by `safe_range`. The flags are in device memory.
template <class T> struct cuda_range {
  /// `each` is not `row`. If `notes_nans`, it sets two more integers, for `restore_nans`.
  static void classify(cuda::context& gpu, const safe_range<T>& range, matrix_view<const T> a,
                       flags_for each, int* flags, bool notes_nans = false);
  /// `only_upper` is for columns, and leaves out what is below the diagonal.
  static void rescale(cuda::context& gpu, const safe_range<T>& range, const int* flags,
                      flags_for each, matrix_view<T> a, bool only_upper = false);
  /// cuSOLVER may take NaNs for zeros. In the factors `a`, this puts them back from the first
  /// column on that had one when it was classified, and at each zero pivot that follows an
  /// infinity.
  static void restore_nans(cuda::context& gpu, const int* flags, matrix_view<T> a);
};

/// cuSOLVER's factorisations, for one task.
template <class T> class cuda_lapack {
public:
  explicit cuda_lapack(cuda::context& gpu) noexcept : gpu_(gpu) {}

  void potrf(const potrf_arguments& how, matrix_view<T> a);
  void getrf(matrix_view<T> a, int* pivots);
  void geqrf(matrix_view<T> a, T* tau);

private:
  /// Calls `factorise` with the columns of `a` scaled into `range`. That changes neither L and the
  /// pivots nor Q, so only the upper triangle has to be scaled back.
  template <class Factorise>
  void within(const safe_range<T>& range, matrix_view<T> a, const Factorise& factorise);
  cuda_scalar<T>* workspace(int size);
  /// For a status that nothing reads.
  int* unread_info();

  cuda::context& gpu_;
  device_span<T> workspace_;
  device_span<int> flags_;
  int* unread_info_ = nullptr;
};

} // namespace quiesce::linalg
