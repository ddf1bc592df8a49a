#include "frontends/sycl/opencl/events.hpp"

#include "frontends/sycl/cleanup.hpp"

namespace sycl::detail::opencl {

quiesce::event event_after(cl_event work, quiesce::location where) {
  auto pending = std::make_unique<quiesce::promise>(quiesce::default_runtime(), where);
  quiesce::event result = pending->event();
  const auto end = [](cl_event /*work*/, cl_int status, void* given) noexcept {
    const std::unique_ptr<quiesce::promise> own(static_cast<quiesce::promise*>(given));
    if (status == CL_COMPLETE) return own->complete();
    own->fail(std::make_exception_ptr(quiesce::device_error(
        "the program's own OpenCL work has failed with " + quiesce::opencl::name_of(status))));
  };
  check(more_api().clSetEventCallback(work, CL_COMPLETE, end, pending.get()),
        "following an OpenCL event");
  std::ignore = pending.release();
  return result;
}

unique_event user_event_after(const quiesce::event& task, cl_context context,
                              quiesce::location where) {
  cl_int result = CL_SUCCESS;
  unique_event made(more_api().clCreateUserEvent(context, &result));
  check(result, "making an event");
  check(api().clRetainEvent(made.get()), "making an event");
  const std::shared_ptr<_cl_event> kept(made.get(), quiesce::opencl::releaser());
  run_after(
      {&task, 1}, [kept] { more_api().clSetUserEventStatus(kept.get(), CL_COMPLETE); },
      "end of an OpenCL event", where);
  return made;
}

} // namespace sycl::detail::opencl
