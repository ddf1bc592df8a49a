// Chooses the shape of a kernel's launch, and enqueues it.
#pragma once

#include "frontends/sycl/opencl/kernels.hpp"

#include <sycl/detail/runtime/command.hpp>

namespace sycl::detail::opencl {

/// One entry point, with its work-items by OpenCL's axes.
struct dispatch {
  /// Null if there is nothing to run.
  const spirv::built_kernel* kernel = nullptr;
  std::array<std::size_t, 3> groups{1, 1, 1};
  /// The shape of a work-group as the kernel sees it. If it is left to the driver, `groups` counts
  /// items.
  std::array<std::size_t, 3> items{1, 1, 1};
  bool is_left_to_driver = false;
};

/// What a launch needs of its command when it is enqueued.
struct launch_inputs {
  std::span<const std::byte> command;
  std::span<const cl_mem> buffers;
  const constant_table* constants;
  /// Called when the work has finished, if an item has stopped.
  std::function<void(const char* reason)> on_failure;
};

class kernel_launch {
public:
  /// Builds the kernel if need be, and refuses one that the device cannot run.
  kernel_launch(const command_group& group, const gpu_work& work, const hardware& device);

  /// How many buffers it has parameters for; 0 if it never uses one.
  std::size_t buffer_count() const noexcept { return buffer_count_; }
  void enqueue(quiesce::opencl::context& device, const launch_inputs& inputs) const;

private:
  void plan_reduction(const gpu_work& work, const hardware& device);
  void check_limits(const command_group& group, const hardware& device) const;

  dispatch main_;
  dispatch merge_;
  std::size_t buffer_count_ = 0;
  std::size_t accessor_bytes_;
  std::size_t partial_bytes_ = 0;
  bool has_own_ids_ = false;
};

} // namespace sycl::detail::opencl
