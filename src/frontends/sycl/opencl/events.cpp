#include "frontends/sycl/opencl/events.hpp"

#include "frontends/sycl/cleanup.hpp"

namespace sycl::detail::opencl {

quiesce::event event_after(cl_event work, quiesce::location where,
                           std::function<bool(const std::string&)> on_failure) {
  struct follower {
    quiesce::promise ended;
    std::function<bool(const std::string&)> on_failure;
  };
  auto pending = std::make_unique<follower>(
      follower{quiesce::promise(quiesce::default_runtime(), where), std::move(on_failure)});
  quiesce::event result = pending->ended.event();
  const auto end = [](cl_event ended, cl_int status, void* given) noexcept {
    const std::unique_ptr<follower> own(static_cast<follower*>(given));
    // PoCL tells a callback CL_COMPLETE for work that has failed.
    if (status == CL_COMPLETE)
      api().clGetEventInfo(ended, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                           nullptr);
    if (status >= 0) return own->ended.complete();
    const std::string failure =
        "the program's own OpenCL work has failed with " + quiesce::opencl::name_of(status);
    if (own->on_failure && own->on_failure(failure)) return own->ended.complete();
    own->ended.fail(std::make_exception_ptr(quiesce::device_error(failure)));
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
