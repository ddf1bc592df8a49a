// The cuBLAS and cuSOLVER handles of one stream, each made when a body first asks for it.
#pragma once

#include <quiesce/cuda.hpp>

#include <memory>

namespace quiesce::cuda {

class library_handles {
public:
  /// These throw `device_error`.
  cublasContext* cublas(CUstream_st* stream);
  cusolverDnContext* cusolver(CUstream_st* stream);

private:
  struct deleter {
    void operator()(cublasContext* handle) const noexcept;
    void operator()(cusolverDnContext* handle) const noexcept;
  };

  std::unique_ptr<cublasContext, deleter> cublas_;
  std::unique_ptr<cusolverDnContext, deleter> cusolver_;
};

} // namespace quiesce::cuda
