// The `cl_command_queue` of a SYCL queue. Commands never run on it. Once the program has it, each
// command is ordered as if it did: it waits for the work that a command on that queue would wait
// for, and a stand-in on that queue ends with it.
//
// OpenCL cannot tell the program's work from our stand-ins. So an out-of-order SYCL queue has an
// out-of-order native queue, in which only barriers hold a command back.
#pragma once

#include "frontends/sycl/gpu_device.hpp"
#include "frontends/sycl/opencl/hardware.hpp"

#include <mutex>

namespace sycl::detail::opencl {

class exposed_queue;

class native_queue final : public opencl_queue {
public:
  explicit native_queue(const hardware& on) noexcept : device(on) {}

  /// `own` is the program's, retained; or null, to make one. The first call decides.
  cl_command_queue expose(unique_queue own, queue_state& of, location where);

  bool is_exposed() const noexcept override { return is_exposed_; }
  quiesce::event work_before(bool barrier, location where) override;
  void stand_in_for(const quiesce::event& command, bool barrier, location where) override;
  void run_host_task(const std::function<void(opencl_handles&)>& task, location where) override;

  const hardware& device;

private:
  std::once_flag made_;
  std::shared_ptr<exposed_queue> exposed_;
  std::atomic<bool> is_exposed_{false};
};

/// The ends of all that is on the device's exposed queues now, but for that of a host task that
/// calls this.
std::vector<quiesce::event> work_on_queues_of(const hardware& device, location where);

} // namespace sycl::detail::opencl
