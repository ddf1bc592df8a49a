#include "frontends/sycl/opencl/native_queue.hpp"

#include "frontends/sycl/opencl/events.hpp"

namespace sycl::detail::opencl {
namespace {

quiesce::event end_of_work_in(cl_command_queue queue, location where) {
  const unique_event marker = marker_in(queue);
  check(api().clFlush(queue), "starting the program's own OpenCL work");
  return event_after(marker.get(), where);
}

/// The queue that the program may have is held back until the task ends, so this has its own.
class host_task_handles final : public opencl_handles {
public:
  explicit host_task_handles(const hardware& on) noexcept : device_(on) {}

  cl_command_queue queue() override {
    if (!queue_) queue_ = device_.make_queue();
    return queue_.get();
  }
  cl_context context() override { return device_.context(); }
  cl_device_id device() const noexcept override { return device_.id; }
  cl_mem buffer(std::span<const std::byte> /*on_host*/) override { refuse_memory_of_host_task(); }

  void finish(location where) const {
    if (queue_) end_of_work_in(queue_.get(), where).wait(where);
  }

private:
  const hardware& device_;
  unique_queue queue_;
};

} // namespace

cl_command_queue native_queue::expose(unique_queue own, quiesce::group& commands, location where) {
  std::call_once(made_, [&] {
    handle_ = own ? std::move(own) : device.make_queue();
    // In this order, a command that is being submitted sees the flag or is among those so far.
    is_exposed_ = true;
    hold_until(commands.finished(), where);
  });
  return handle_.get();
}

quiesce::event native_queue::end_of_work(location where) {
  return end_of_work_in(handle_.get(), where);
}

void native_queue::hold_until(const quiesce::event& command, location where) {
  const unique_event ended = user_event_after(command, device.context(), where);
  cl_event awaited = ended.get();
  check(api().clEnqueueBarrierWithWaitList(handle_.get(), 1, &awaited, nullptr),
        "ordering the program's OpenCL queue");
}

void native_queue::run_host_task(const std::function<void(opencl_handles&)>& task, location where) {
  host_task_handles handles(device);
  task(handles);
  handles.finish(where);
}

} // namespace sycl::detail::opencl
