// What the cuBLAS and cuSOLVER kernels share: loading, NVIDIA's types, and the driver's functions.
#pragma once

#include "cuda/shared_library.hpp"
#include "linalg/scalars.hpp"

#include <quiesce/linalg/routines.hpp>

#include <cublas_v2.h>
#include <cuda.h>
#include <fmt/core.h>

namespace quiesce::linalg {

/// The one `Kernels` of the process, or null if its constructor could not load a library.
template <class Kernels> const Kernels* load_once() {
  static const Kernels* const loaded = []() -> const Kernels* {
    try {
      // Never destroyed: tasks that are finished at exit still use it.
      return new Kernels;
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

struct driver_functions {
  cuda::shared_library library{"libcuda.so.1"};
  QUIESCE_IMPORT(library, cuGetErrorString);
  QUIESCE_IMPORT(library, cuLaunchKernel);
  QUIESCE_IMPORT(library, cuLibraryGetKernel);
  QUIESCE_IMPORT(library, cuLibraryLoadData);
  QUIESCE_IMPORT(library, cuMemcpy2DAsync);

  void check(CUresult result, const char* what) const {
    if (result == CUDA_SUCCESS) return;
    const char* reason = nullptr;
    cuGetErrorString(result, &reason);
    throw device_error(
        fmt::format("CUDA could not {}: {}", what, reason ? reason : "unknown error"));
  }
};

} // namespace quiesce::linalg
