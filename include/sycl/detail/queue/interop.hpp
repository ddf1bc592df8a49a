// What a native command is given: the CUDA stream and the device's addresses for its accessors.
#pragma once

#include <sycl/detail/memory/accessor.hpp>

struct CUstream_st; // NOLINT(readability-identifier-naming): the type behind cudaStream_t.

namespace sycl {

namespace detail {

struct native_buffer {
  std::span<const std::byte> on_host;
  std::byte* on_gpu;
};

struct native_handles {
  CUstream_st* stream;
  int ordinal;
  std::span<const native_buffer> buffers;
};

} // namespace detail

/// A host task may take one too, but reaches nothing through it: its accessors are to host memory.
class interop_handle {
public:
  backend get_backend() const noexcept { return backend_; }

  template <backend Backend = backend::ext_oneapi_cuda> CUstream_st* get_native_queue() const {
    return handles(Backend).stream;
  }
  template <backend Backend = backend::ext_oneapi_cuda> int get_native_device() const {
    return handles(Backend).ordinal;
  }
  /// The `CUdeviceptr` of the start of the buffer, whatever the accessor's offset.
  template <backend Backend = backend::ext_oneapi_cuda, class T, int Dimensions, access_mode Mode,
            target Target, access::placeholder Holder>
  unsigned long long get_native_mem(const accessor<T, Dimensions, Mode, Target, Holder>& of) const {
    const auto& window = detail::internals::state(of);
    const auto* const start =
        static_cast<std::byte*>(window.first) - (window.skipped() * sizeof(T));
    for (const detail::native_buffer& each : handles(Backend).buffers) {
      if (each.on_host.data() == start && each.on_host.size() >= window.whole.size() * sizeof(T))
        return reinterpret_cast<std::uintptr_t>(each.on_gpu);
    }
    detail::fail(errc::invalid, "get_native_mem was given an accessor of another command group");
  }

private:
  friend struct detail::internals;
  interop_handle(backend kind, const detail::native_handles* native) noexcept
      : backend_(kind), native_(native) {}

  const detail::native_handles& handles(backend wanted) const {
    if (wanted != backend_)
      detail::fail(errc::backend_mismatch, "the queue is of another back end");
    if (!native_) {
      detail::fail(errc::feature_not_supported,
                   "a host task has no stream or device memory; a GPU's queue gives them to "
                   "handler::ext_codeplay_enqueue_native_command");
    }
    return *native_;
  }

  backend backend_;
  const detail::native_handles* native_;
};

} // namespace sycl
