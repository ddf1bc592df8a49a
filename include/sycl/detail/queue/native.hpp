// `get_native`: CUDA's own objects behind SYCL's. Each call makes its GPU's primary context current
// on the calling thread.
#pragma once

#include <sycl/detail/queue/queue.hpp>

namespace sycl {

namespace detail {

/// One for each GPU. The specification of the back end has a list, and DPC++ a single context.
struct native_contexts : std::vector<CUctx_st*> {
  operator CUctx_st*() const {
    if (size() > 1) {
      fail(errc::invalid, "this context has several GPUs, each with its own CUcontext; index the "
                          "result of get_native, or make a context for one GPU");
    }
    return front();
  }
};

/// These throw `errc::backend_mismatch` unless the object is a GPU's.
QUIESCE_API int native_of(const device& subject, location where);
QUIESCE_API native_contexts native_of(const context& subject, location where);
QUIESCE_API CUstream_st* native_of(const queue& subject, location where);
QUIESCE_API CUevent_st* native_of(const event& subject, location where);

} // namespace detail

/// <sycl/backend/opencl.hpp> has those of OpenCL.
template <backend Backend> struct backend_traits;
template <> struct backend_traits<backend::ext_oneapi_cuda> {
  template <class Object>
  using return_type = decltype(detail::native_of(std::declval<Object>(), detail::location()));

  static auto native_of(const auto& subject, detail::location where) {
    return detail::native_of(subject, where);
  }
};
template <backend Backend, class Object>
using backend_return_t = typename backend_traits<Backend>::template return_type<Object>;

/// Once a program has a queue's stream, each submission to that queue returns only when its command
/// is on the stream.
template <backend Backend, class Object>
backend_return_t<Backend, Object> get_native(const Object& subject,
                                             detail::location where = detail::location::current()) {
  return backend_traits<Backend>::native_of(subject, where);
}

} // namespace sycl
