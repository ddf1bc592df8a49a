// Puts the parts of an OpenCL device together.
#pragma once

#include "frontends/sycl/gpu_usm.hpp"
#include "frontends/sycl/opencl/clock.hpp"
#include "frontends/sycl/opencl/hardware.hpp"

namespace sycl::detail::opencl {

class opencl_device final : public gpu_device {
public:
  opencl_device(quiesce::runtime& runtime, const quiesce::device& place)
      : native(place), runtime_(runtime), usm_(*this, runtime, native.place) {}

  const device_info& get_info() const noexcept override { return native.info; }
  const platform_state& platform() const noexcept override { return native.platform; }
  const quiesce::device& place() const noexcept override { return native.place; }
  gpu_driver& driver() override;
  std::shared_ptr<opencl_queue> make_opencl_queue() override;

  quiesce::allocation allocate(std::size_t bytes, usm::alloc kind) override;
  void release(quiesce::allocation memory) noexcept override { usm_.release(std::move(memory)); }
  bool holds(const void* address) const override;
  void copy_now(const byte_block& to, const byte_block& from) const override;

  std::size_t largest_group(gpu_kernel& kernel) override;
  std::size_t resident_groups(gpu_kernel& kernel, std::size_t items,
                              std::size_t local_bytes) override;
  bool takes(command_group& group) const override;
  quiesce::event submit(command_group& group, std::shared_ptr<command_record> record) override;
  std::unique_ptr<gpu_command> prepare(command_group& group) override;

  const hardware native;

private:
  quiesce::runtime& runtime_;
  gpu_usm usm_;
  device_clock clock_;
  /// Until then no address is the device's, and asking would give it a context.
  std::atomic<bool> has_allocated_{false};
};

} // namespace sycl::detail::opencl
