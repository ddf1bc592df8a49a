// `get_native` and the `make_` functions for OpenCL.
#include <sycl/backend/opencl.hpp>

#include "frontends/sycl/buffer.hpp"
#include "frontends/sycl/cleanup.hpp"
#include "frontends/sycl/command_record.hpp"
#include "frontends/sycl/errors.hpp"
#include "frontends/sycl/opencl/events.hpp"
#include "frontends/sycl/opencl/native_queue.hpp"
#include "frontends/sycl/opencl/opencl_device.hpp"
#include "frontends/sycl/opencl/own_kernels.hpp"
#include "frontends/sycl/queue.hpp"

namespace sycl::detail::opencl {
namespace {

const hardware& hardware_of(const gpu_device* gpu) {
  if (!gpu || gpu->is_cuda())
    fail(errc::backend_mismatch, "this object is not of an OpenCL device");
  return static_cast<const opencl_device*>(gpu)->native;
}
const hardware& hardware_of(const context& subject) {
  return hardware_of(gpu_of(subject.get_devices().front()));
}

template <class Wanted> device find_device(Wanted is_it) {
  for (const device& each : device::get_devices()) {
    if (each.get_backend() == backend::opencl && is_it(hardware_of(gpu_of(each)).id)) return each;
  }
  fail(errc::invalid, "that OpenCL object has none of the program's SYCL devices; those need "
                      "--gpu spirv, a driver that takes SPIR-V 1.4, and a device selector that "
                      "admits them");
}

/// The device of `in`, having checked that it is the context that `query` gives for the object.
template <class Query, class Object>
const hardware& owner_of(const context& in, Query query, Object object, cl_uint name) {
  const hardware& device = hardware_of(in);
  if (ask<cl_context>(query, object, name) != device.context())
    fail(errc::invalid, "that OpenCL object is of another context than the one given");
  return device;
}

native_queue& native_queue_of(const queue& subject) {
  const queue_state& state = *internals::state(subject);
  hardware_of(state.gpu);
  return static_cast<native_queue&>(*state.opencl);
}

} // namespace

cl_platform_id native_of(const platform& subject, location where) {
  const std::vector<device> all = subject.get_devices();
  cl_device_id first = opencl::native_of(all.at(0), where);
  return translated([&] { return property<cl_platform_id>(first, CL_DEVICE_PLATFORM); });
}

cl_device_id native_of(const device& subject, location /*where*/) {
  return hardware_of(gpu_of(subject)).id;
}

cl_context native_of(const context& subject, location /*where*/) {
  return translated([&] {
    cl_context handle = hardware_of(subject).context();
    check(api().clRetainContext(handle), "retaining a context");
    return handle;
  });
}

cl_command_queue native_of(const queue& subject, location where) {
  if (running_command::is_of(*internals::state(subject)->errors)) {
    fail(errc::invalid, "get_native is called inside a host task of the same queue, whose OpenCL "
                        "queue waits for that task; use interop_handle::get_native_queue");
  }
  return translated([&] {
    cl_command_queue handle =
        native_queue_of(subject).expose(nullptr, *internals::state(subject), where);
    check(more_api().clRetainCommandQueue(handle), "retaining a queue");
    return handle;
  });
}

std::vector<cl_event> native_of(const event& subject, location where) {
  const event_state& state = internals::state(subject);
  if (state.record && state.record->recorded_as)
    fail(errc::invalid, "the event of a recorded command has no native one");
  if (!state.errors) return {};
  return {translated([&] {
    return user_event_after(state.task, hardware_of(state.errors->queue_gpu).context(), where)
        .release();
  })};
}

cl_kernel native_of(const kernel& subject, location /*where*/) {
  hardware_of(subject.get_context());
  const std::shared_ptr<const opencl_kernel>& own = opencl_kernel_of(subject);
  if (!own) {
    fail(errc::feature_not_supported, "only a kernel from make_kernel has a cl_kernel to give; the "
                                      "parameters of the others are the library's own");
  }
  translated([&] { check(more_api().clRetainKernel(own->handle.get()), "retaining a kernel"); });
  return own->handle.get();
}

platform platform_for(cl_platform_id handle) {
  return translated([&] {
    return find_device([&](cl_device_id each) {
             return property<cl_platform_id>(each, CL_DEVICE_PLATFORM) == handle;
           })
        .get_platform();
  });
}

device device_for(cl_device_id handle) {
  return find_device([&](cl_device_id each) { return each == handle; });
}

context context_for(cl_context handle, const async_handler& on_error) {
  return translated([&] {
    if (ask<cl_uint>(more_api().clGetContextInfo, handle, CL_CONTEXT_NUM_DEVICES) != 1)
      fail(errc::feature_not_supported, "make_context takes a cl_context of one device");
    const device only =
        device_for(ask<cl_device_id>(more_api().clGetContextInfo, handle, CL_CONTEXT_DEVICES));
    if (!quiesce::opencl::adopt_context(gpu_of(only)->place(), handle)) {
      fail(
          errc::feature_not_supported,
          "an OpenCL device has one cl_context in a process, and this one has another already; "
          "call make_context before the device is first used, or take its context from get_native");
    }
    return context(only, on_error);
  });
}

queue queue_for(cl_command_queue handle, const context& in, const async_handler& on_error,
                location where) {
  return translated([&] {
    owner_of(in, more_api().clGetCommandQueueInfo, handle, CL_QUEUE_CONTEXT);
    const auto given = ask<cl_command_queue_properties>(more_api().clGetCommandQueueInfo, handle,
                                                        CL_QUEUE_PROPERTIES);
    const sycl::property::queue::in_order in_order;
    const sycl::property::queue::enable_profiling timed;
    const bool is_timed = (given & CL_QUEUE_PROFILING_ENABLE) != 0;
    const property_list list = (given & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0
                                   ? (is_timed ? property_list(timed) : property_list())
                               : is_timed ? property_list(in_order, timed)
                                          : property_list(in_order);
    queue made(in, in.get_devices().front(), on_error, list, where);
    check(more_api().clRetainCommandQueue(handle), "retaining a queue");
    native_queue_of(made).expose(unique_queue(handle), *internals::state(made), where);
    return made;
  });
}

event event_for(cl_event handle, const context& in, location where) {
  return translated([&] {
    owner_of(in, api().clGetEventInfo, handle, CL_EVENT_CONTEXT);
    if (auto* const queue =
            ask<cl_command_queue>(api().clGetEventInfo, handle, CL_EVENT_COMMAND_QUEUE))
      check(api().clFlush(queue), "starting the program's own OpenCL work");
    const auto errors = std::make_shared<async_errors>(nullptr, gpu_of(in.get_devices().front()));
    errors->close();
    return internals::make<event>(
        event_state{next_serial(), event_after(handle, where), errors, {}});
  });
}

kernel kernel_for(cl_kernel handle, const context& in) {
  return translated([&] {
    const hardware& device = owner_of(in, api().clGetKernelInfo, handle, CL_KERNEL_CONTEXT);
    check(more_api().clRetainKernel(handle), "retaining a kernel");
    opencl_kernel own{{handle, quiesce::opencl::releaser()},
                      ask<cl_uint>(api().clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS),
                      ask<std::size_t>(api().clGetKernelWorkGroupInfo, handle, device.id,
                                       CL_KERNEL_WORK_GROUP_SIZE),
                      enqueue_own_kernel};
    const auto bundle = make_bundle<bundle_state::executable>(in, in.get_devices(), {});
    return internals::make<kernel>(internals::make<kernel_id>(&record_of<opencl_kernel>),
                                   internals::state(bundle),
                                   std::make_shared<const opencl_kernel>(std::move(own)));
  });
}

std::size_t bytes_in(cl_mem handle, const context& in) {
  return translated([&] {
    owner_of(in, more_api().clGetMemObjectInfo, handle, CL_MEM_CONTEXT);
    return ask<std::size_t>(more_api().clGetMemObjectInfo, handle, CL_MEM_SIZE);
  });
}

void link_buffer(buffer_state& made, cl_mem handle, const context& in, const event& available,
                 location where) {
  const hardware& device = hardware_of(in);
  made.open_for(use_kind::overwrite);
  translated([&] {
    if ((ask<cl_mem_flags>(more_api().clGetMemObjectInfo, handle, CL_MEM_FLAGS) &
         (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) != 0) {
      fail(errc::feature_not_supported, "make_buffer needs a cl_mem that the host may read");
    }
    check(more_api().clRetainMemObject(handle), "retaining a buffer");
    const auto transfer = [&device, bytes = made.memory().size(),
                           kept = std::shared_ptr<_cl_mem>(handle, quiesce::opencl::releaser())](
                              auto call, auto* host) {
      constexpr const char* doing = "copying the cl_mem of make_buffer";
      const unique_queue line = device.make_queue();
      check(call(line.get(), kept.get(), CL_TRUE, 0, bytes, host, 0, nullptr, nullptr), doing);
      // A blocking write may return as soon as the driver has taken a copy.
      check(api().clFinish(line.get()), doing);
    };
    auto copy = quiesce::default_runtime().task(quiesce::write(made.data()));
    copy.name("make_buffer").in(cleanup_group()).unnested();
    if (const event_state& given = internals::state(available); given.errors) {
      copy.after(given.task);
    } else {
      copy.always().after(work_on_queues_of(device, where));
    }
    copy.run(
        [transfer](std::span<std::byte> into) { transfer(api().clEnqueueReadBuffer, into.data()); },
        where);
    made.set_final_copy(
        [transfer](const void* contents) { transfer(api().clEnqueueWriteBuffer, contents); });
  });
}

} // namespace sycl::detail::opencl
