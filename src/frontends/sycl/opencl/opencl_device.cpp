#include "frontends/sycl/opencl/opencl_device.hpp"

#include "frontends/sycl/block_pieces.hpp"
#include "frontends/sycl/opencl/commands.hpp"
#include "frontends/sycl/opencl/kernels.hpp"
#include "frontends/sycl/opencl/native_queue.hpp"
#include "frontends/sycl/opencl/transfers.hpp"

namespace sycl::detail {

namespace opencl {
namespace {

std::string why_the_runtime_has_none() {
  if (std::getenv("QUIESCE_DEVICES")) return "QUIESCE_DEVICES names none that takes SPIR-V";
  std::string reasons;
  for (const quiesce::device_finding& each : quiesce::find_devices()) {
    if (each.kind != quiesce::device_kind::opencl) continue;
    reasons += (reasons.empty() ? "" : ", and ") + each.description;
    if (each.usable) reasons += " does not take SPIR-V 1.4, or the runtime started without it";
  }
  return reasons;
}

} // namespace

gpu_driver& opencl_device::driver() {
  fail(errc::backend_mismatch, "get_native asks for CUDA's object behind one of an OpenCL device");
}

std::shared_ptr<opencl_queue> opencl_device::make_opencl_queue() {
  return std::make_shared<native_queue>(native);
}

quiesce::allocation opencl_device::allocate(std::size_t bytes, usm::alloc kind) {
  if (!native.has(kind == usm::alloc::host     ? aspect::usm_host_allocations
                  : kind == usm::alloc::shared ? aspect::usm_shared_allocations
                                               : aspect::usm_device_allocations)) {
    fail(errc::feature_not_supported,
         "this OpenCL device lacks the aspect for that kind of USM; use buffers");
  }
  if (bytes > native.info.largest_block) return {};
  has_allocated_ = true;
  return usm_.allocate(bytes, kind);
}

bool opencl_device::holds(const void* address) const {
  return has_allocated_ && kind_of_memory(address, native) == memory_kind::device;
}

void opencl_device::copy_now(const byte_block& to, const byte_block& from) const {
  blocking_copy(to, from, runtime_, native.place);
}

std::size_t opencl_device::largest_group(gpu_kernel& kernel) {
  if (!obstacle_to(kernel.spirv_entry, native).empty()) return 0;
  if (kernel.form == kernel_form::hierarchical) return max_group_size;
  const spirv::built_kernel& built = build(*kernel.spirv_entry, native);
  return std::min<std::size_t>(built.most_items,
                               native.info.local_memory / std::max(built.code->item_bytes, 1U));
}

/// OpenCL does not say. One on each compute unit is what any device runs at once.
std::size_t opencl_device::resident_groups(gpu_kernel& /*kernel*/, std::size_t /*items*/,
                                           std::size_t /*local_bytes*/) {
  return native.info.compute_units;
}

/// OpenCL does not copy between a buffer and USM, nor between places that overlap. What has gaps is
/// rare, and a copy of ordinary memory may block. A CPU core does all those.
bool opencl_device::takes(command_group& group) const {
  if (group.kind != command_kind::memory) return group.kind != command_kind::host_task;
  const gpu_work work = group.body.work();
  if (!work.to) return group.body.size() == 0;
  const byte_block& to = *work.to;
  const byte_block& from = work.from ? *work.from : to;
  if (has_gaps(to) || has_gaps(from) || to.in_buffer != from.in_buffer) return false;
  if (work.from && std::less()(to.first, from.first + from.size()) &&
      std::less()(from.first, to.first + from.size()))
    return false;
  if (to.in_buffer) return true;
  if (!has_allocated_) return false;
  const auto [least, most] =
      std::minmax({kind_of_memory(to.first, native), kind_of_memory(from.first, native)});
  return least > memory_kind::ordinary && most == memory_kind::device;
}

quiesce::event opencl_device::submit(command_group& group, std::shared_ptr<command_record> record) {
  return submit_command(group, native, usm_.bytes_held(),
                        record && record->timed
                            ? std::make_unique<device_clock::stopwatch>(clock_, std::move(record))
                            : nullptr);
}

std::unique_ptr<gpu_command> opencl_device::prepare(command_group& group) {
  return prepare_command(group, native);
}

} // namespace opencl

void expect_opencl_devices() noexcept {
  quiesce::opencl::use_spirv_devices();
  // PoCL 7.1 otherwise repeats a load after a barrier, and reorders one item's own loads and
  // stores. Only the environment can turn those off. The user's own settings stay.
  setenv("POCL_PREGION_VALUE_REMAT", "0", 0);
  setenv("POCL_WORK_GROUP_METHOD", "loops", 0);
}

gpu_search find_opencl_devices() {
  gpu_search found;
  quiesce::runtime& runtime = quiesce::default_runtime();
  for (const quiesce::device& each : runtime.devices()) {
    if (each.kind == quiesce::device_kind::opencl && quiesce::opencl::takes_spirv(each))
      found.usable.push_back(new opencl::opencl_device(runtime, each));
  }
  if (found.usable.empty()) found.why_none = opencl::why_the_runtime_has_none();
  return found;
}

} // namespace sycl::detail
