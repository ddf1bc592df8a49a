// The `cl_command_queue` of a SYCL queue. Commands never run on it. Once the program has it, each
// command waits for the work that is on it, and holds back what is put on it later.
#pragma once

#include "frontends/sycl/gpu_device.hpp"
#include "frontends/sycl/opencl/hardware.hpp"

#include <mutex>

namespace sycl::detail::opencl {

class native_queue final : public opencl_queue {
public:
  explicit native_queue(const hardware& on) noexcept : device(on) {}

  /// `own` is the program's, retained; or null, to make one. The first call decides.
  cl_command_queue expose(unique_queue own, quiesce::group& commands, location where);

  bool is_exposed() const noexcept override { return is_exposed_; }
  quiesce::event end_of_work(location where) override;
  void hold_until(const quiesce::event& command, location where) override;
  void run_host_task(const std::function<void(opencl_handles&)>& task, location where) override;

  const hardware& device;

private:
  std::once_flag made_;
  unique_queue handle_;
  std::atomic<bool> is_exposed_{false};
};

} // namespace sycl::detail::opencl
