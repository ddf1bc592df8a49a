// Interoperability with OpenCL: `get_native`, and the `make_` functions. It needs OpenCL's headers.
#pragma once

#include <sycl/sycl.hpp>

#include <CL/cl.h>

namespace sycl {

namespace detail::opencl {

/// These retain what they give, and throw `errc::backend_mismatch` for another back end's object.
QUIESCE_API cl_platform_id native_of(const platform& subject, location where);
QUIESCE_API cl_device_id native_of(const device& subject, location where);
QUIESCE_API cl_context native_of(const context& subject, location where);
QUIESCE_API cl_command_queue native_of(const queue& subject, location where);
QUIESCE_API std::vector<cl_event> native_of(const event& subject, location where);
QUIESCE_API cl_kernel native_of(const kernel& subject, location where);
template <class T, int Dimensions, class Allocator>
std::vector<cl_mem> native_of(const buffer<T, Dimensions, Allocator>& /*subject*/,
                              location /*where*/) {
  fail(errc::feature_not_supported,
       "a buffer has a cl_mem only while a command uses it; call get_native_mem in "
       "handler::ext_codeplay_enqueue_native_command");
}

QUIESCE_API platform platform_for(cl_platform_id handle);
QUIESCE_API device device_for(cl_device_id handle);
QUIESCE_API context context_for(cl_context handle, const async_handler& on_error);
QUIESCE_API queue queue_for(cl_command_queue handle, const context& in,
                            const async_handler& on_error, location where);
QUIESCE_API event event_for(cl_event handle, const context& in, location where);
QUIESCE_API kernel kernel_for(cl_kernel handle, const context& in);
QUIESCE_API std::size_t bytes_in(cl_mem handle, const context& in);
/// Submits the copy of the contents into `made`, and has its destructor copy them back.
QUIESCE_API void link_buffer(buffer_state& made, cl_mem handle, const context& in,
                             const event& available, location where);

template <class Object> struct input {
  using type = decltype(opencl::native_of(std::declval<Object>(), location()));
};
template <> struct input<event> {
  using type = cl_event;
};
template <class T, int Dimensions, class Allocator> struct input<buffer<T, Dimensions, Allocator>> {
  using type = cl_mem;
};

template <backend Backend>
concept is_opencl = Backend == backend::opencl;

} // namespace detail::opencl

template <> struct backend_traits<backend::opencl> {
  template <class Object> using input_type = typename detail::opencl::input<Object>::type;
  template <class Object>
  using return_type =
      decltype(detail::opencl::native_of(std::declval<Object>(), detail::location()));

  static auto native_of(const auto& subject, detail::location where) {
    return detail::opencl::native_of(subject, where);
  }
};
template <backend Backend, class Object>
using backend_input_t = typename backend_traits<Backend>::template input_type<Object>;

/// That of the driver's first device.
template <backend Backend>
  requires detail::opencl::is_opencl<Backend>
platform make_platform(cl_platform_id handle) {
  return detail::opencl::platform_for(handle);
}

template <backend Backend>
  requires detail::opencl::is_opencl<Backend>
device make_device(cl_device_id handle) {
  return detail::opencl::device_for(handle);
}

/// A device has one `cl_context`. It takes the program's only if it has not been used yet.
template <backend Backend>
  requires detail::opencl::is_opencl<Backend>
context make_context(cl_context handle, const async_handler& on_error = {}) {
  return detail::opencl::context_for(handle, on_error);
}

template <backend Backend>
  requires detail::opencl::is_opencl<Backend>
queue make_queue(cl_command_queue handle, const context& in, const async_handler& on_error = {},
                 detail::location where = detail::location::current()) {
  return detail::opencl::queue_for(handle, in, on_error, where);
}

template <backend Backend>
  requires detail::opencl::is_opencl<Backend>
event make_event(cl_event handle, const context& in,
                 detail::location where = detail::location::current()) {
  return detail::opencl::event_for(handle, in, where);
}

template <backend Backend>
  requires detail::opencl::is_opencl<Backend>
kernel make_kernel(cl_kernel handle, const context& in) {
  return detail::opencl::kernel_for(handle, in);
}

/// The contents are copied after `available`, or else after the work that is on the device's native
/// queues. The buffer's destructor copies them back.
template <backend Backend, class T, int Dimensions = 1,
          class Allocator = buffer_allocator<std::remove_const_t<T>>>
  requires(detail::opencl::is_opencl<Backend> && Dimensions == 1)
buffer<T, 1, Allocator> make_buffer(cl_mem handle, const context& in, const event& available = {},
                                    detail::location where = detail::location::current()) {
  buffer<T, 1, Allocator> made{range<1>(detail::opencl::bytes_in(handle, in) / sizeof(T))};
  if (made.size() > 0)
    detail::opencl::link_buffer(*detail::internals::state(made), handle, in, available, where);
  return made;
}

} // namespace sycl
