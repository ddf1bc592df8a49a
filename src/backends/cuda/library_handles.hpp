// The cuBLAS and cuSOLVER handles of one stream, each made when a body first asks for it.
//
// They belong to the thread that drives the device. A body has its handles to itself, also while it
// is blocked and other bodies run, and finds them as they were when they were made.
//
// No handle is destroyed, because that synchronises the device, which breaks any graph capture in
// the process. Those of a runtime that has ended go to the next.
#pragma once

#include "base/loader/cuda_api.hpp"

#include <quiesce/cuda.hpp>

#include <list>

namespace quiesce::cuda {

struct handle_pair;

class library_handles {
public:
  /// One body's use of the handles.
  class lease {
  public:
    lease(library_handles& pool, CUcontext context, CUstream stream) noexcept
        : pool_(pool), context_(context), stream_(stream) {}
    lease(const lease&) = delete;
    ~lease() {
      if (held_) give_back();
    }

    /// These throw `device_error`.
    cublasContext* cublas();
    cusolverDnContext* cusolver();

  private:
    handle_pair& held();
    void give_back() noexcept;

    library_handles& pool_;
    CUcontext context_;
    CUstream stream_;
    handle_pair* held_ = nullptr;
    cublasContext* cublas_ = nullptr;
    cusolverDnContext* cusolver_ = nullptr;
  };

  library_handles();
  library_handles(const library_handles&) = delete;
  ~library_handles();

private:
  std::list<handle_pair> pairs_;
};

} // namespace quiesce::cuda
