#include "cuda/library_handles.hpp"

#include "loader/cuda_library.hpp"
#include "runtime/process.hpp"

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <fmt/core.h>

namespace quiesce::cuda {
namespace {

struct cublas_api {
  shared_library library{"libcublas.so." QUIESCE_QUOTE(CUBLAS_VER_MAJOR)};
  QUIESCE_IMPORT(library, cublasCreate);
  QUIESCE_IMPORT(library, cublasDestroy);
  QUIESCE_IMPORT(library, cublasSetStream);
};

struct cusolver_api {
  shared_library library{"libcusolver.so." QUIESCE_QUOTE(CUSOLVER_VER_MAJOR)};
  QUIESCE_IMPORT(library, cusolverDnCreate);
  QUIESCE_IMPORT(library, cusolverDnDestroy);
  QUIESCE_IMPORT(library, cusolverDnSetStream);
};

template <class Api> const Api& loaded() {
  static const Api* const instance = new Api; // Never destroyed: exit still needs it.
  return *instance;
}

template <class Status> void check(Status status, const char* doing) {
  if (static_cast<int>(status) != 0) {
    throw device_error(fmt::format("status {} while {}", static_cast<int>(status), doing));
  }
}

} // namespace

void library_handles::deleter::operator()(cublasContext* handle) const noexcept {
  // During exit the library may have gone already, and the process frees all that it has.
  if (!detail::exiting()) loaded<cublas_api>().cublasDestroy(handle);
}

void library_handles::deleter::operator()(cusolverDnContext* handle) const noexcept {
  if (!detail::exiting()) loaded<cusolver_api>().cusolverDnDestroy(handle);
}

cublasContext* library_handles::cublas(CUstream_st* stream) {
  if (!cublas_) {
    cublasHandle_t handle = nullptr;
    check(loaded<cublas_api>().cublasCreate(&handle), "making a cuBLAS handle");
    decltype(cublas_) made(handle);
    check(loaded<cublas_api>().cublasSetStream(handle, stream), "binding a cuBLAS handle");
    cublas_ = std::move(made);
  }
  return cublas_.get();
}

cusolverDnContext* library_handles::cusolver(CUstream_st* stream) {
  if (!cusolver_) {
    cusolverDnHandle_t handle = nullptr;
    check(loaded<cusolver_api>().cusolverDnCreate(&handle), "making a cuSOLVER handle");
    decltype(cusolver_) made(handle);
    check(loaded<cusolver_api>().cusolverDnSetStream(handle, stream), "binding a cuSOLVER handle");
    cusolver_ = std::move(made);
  }
  return cusolver_.get();
}

} // namespace quiesce::cuda
