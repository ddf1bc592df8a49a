// What a native command or a host task is given of CUDA's or OpenCL's own objects.
#pragma once

#include <sycl/detail/memory/accessor.hpp>

// These are the types behind their handles.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
struct CUstream_st;
struct CUctx_st;
struct CUevent_st;
struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
struct _cl_mem;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace sycl {

namespace detail {

struct native_buffer {
  std::span<const std::byte> on_host;
  std::byte* on_gpu;
};

class native_handles {
public:
  /// Each of these two leaves the GPU's context current until the command's function returns.
  virtual CUstream_st* stream() = 0;
  virtual CUctx_st* context() = 0;
  virtual int ordinal() const noexcept = 0;
  /// Null in a host task, whose accessors are to host memory.
  virtual const std::vector<native_buffer>* buffers() const noexcept = 0;

protected:
  ~native_handles() = default;
};

/// None of these is retained for the caller.
class opencl_handles {
public:
  virtual _cl_command_queue* queue() = 0;
  virtual _cl_context* context() = 0;
  virtual _cl_device_id* device() const noexcept = 0;
  /// For the required buffer that has this memory on the host.
  virtual _cl_mem* buffer(std::span<const std::byte> on_host) = 0;

protected:
  ~opencl_handles() = default;
};

[[noreturn]] inline void refuse_memory_of_host_task() {
  fail(errc::feature_not_supported,
       "a host task's accessors are to host memory; those of "
       "handler::ext_codeplay_enqueue_native_command are to the device's");
}

/// On the host, whatever the accessor's offset.
template <class Accessor> std::span<const std::byte> whole_buffer_of(const Accessor& subject) {
  constexpr std::size_t each = sizeof(typename Accessor::value_type);
  const auto& window = internals::state(subject);
  return {static_cast<std::byte*>(window.first) - (window.skipped() * each),
          window.whole.size() * each};
}

} // namespace detail

class interop_handle {
public:
  backend get_backend() const noexcept { return backend_; }

  template <backend Backend = backend::ext_oneapi_cuda> auto get_native_queue() const {
    if constexpr (Backend == backend::opencl) {
      return handles<Backend>().queue();
    } else {
      return handles<Backend>().stream();
    }
  }
  template <backend Backend = backend::ext_oneapi_cuda> auto get_native_device() const {
    if constexpr (Backend == backend::opencl) {
      return handles<Backend>().device();
    } else {
      return handles<Backend>().ordinal();
    }
  }
  template <backend Backend = backend::ext_oneapi_cuda> auto get_native_context() const {
    return handles<Backend>().context();
  }
  /// The whole buffer, whatever the accessor's offset: a `CUdeviceptr`, or a list of one `cl_mem`.
  template <backend Backend = backend::ext_oneapi_cuda, class T, int Dimensions, access_mode Mode,
            target Target, access::placeholder Holder>
  auto get_native_mem(const accessor<T, Dimensions, Mode, Target, Holder>& of) const {
    if constexpr (Backend == backend::opencl) {
      return std::vector<_cl_mem*>{handles<Backend>().buffer(detail::whole_buffer_of(of))};
    } else {
      return address_on_gpu(handles<Backend>(), detail::whole_buffer_of(of));
    }
  }

private:
  friend struct detail::internals;
  interop_handle(backend kind, const detail::launch_context& in) noexcept
      : backend_(kind), native_(in.native), opencl_(in.opencl) {}

  template <backend Wanted> auto& handles() const {
    if (Wanted != backend_)
      detail::fail(errc::backend_mismatch, "the queue is of another back end");
    if (!native_ && !opencl_) {
      detail::fail(errc::feature_not_supported,
                   "a host task has native objects only on a GPU's queue or an OpenCL device's, "
                   "and outside a graph");
    }
    if constexpr (Wanted == backend::opencl) {
      return *opencl_;
    } else {
      return *native_;
    }
  }

  static unsigned long long address_on_gpu(const detail::native_handles& gpu,
                                           std::span<const std::byte> wanted) {
    const std::vector<detail::native_buffer>* const all = gpu.buffers();
    if (!all) detail::refuse_memory_of_host_task();
    for (const detail::native_buffer& each : *all) {
      if (each.on_host.data() == wanted.data() && each.on_host.size() >= wanted.size())
        return reinterpret_cast<std::uintptr_t>(each.on_gpu);
    }
    detail::fail(errc::invalid, "get_native_mem was given an accessor of another command group");
  }

  backend backend_;
  detail::native_handles* native_;
  detail::opencl_handles* opencl_;
};

} // namespace sycl
