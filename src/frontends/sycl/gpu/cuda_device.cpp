// Finds the GPUs, and puts the parts of each together.
#include "frontends/sycl/block_pieces.hpp"
#include "frontends/sycl/gpu/commands.hpp"
#include "frontends/sycl/gpu/cuda_driver.hpp"
#include "frontends/sycl/gpu/info.hpp"
#include "frontends/sycl/gpu/kernels.hpp"
#include "frontends/sycl/gpu/transfers.hpp"
#include "frontends/sycl/gpu_device.hpp"
#include "frontends/sycl/gpu_usm.hpp"

#include <quiesce/runtime.hpp>

#include <fmt/format.h>

#include <charconv>

namespace sycl::detail {
namespace {

class cuda_device final : public gpu_device {
public:
  cuda_device(quiesce::runtime& runtime, const quiesce::device& place)
      : runtime_(runtime), place_(place), info_(gpu_info(place)), usm_(*this, runtime, place_),
        clock_(place.ordinal), driver_(place_) {}

  const device_info& get_info() const noexcept override { return info_; }
  const platform_state& platform() const noexcept override {
    static const auto* const of_all = new platform_state{
        backend::ext_oneapi_cuda, "Quiesce on CUDA", "Quiesce", platform_version()};
    return *of_all;
  }

  quiesce::allocation allocate(std::size_t bytes, usm::alloc kind) override {
    make_context();
    return usm_.allocate(bytes, kind);
  }
  void release(quiesce::allocation memory) noexcept override { usm_.release(std::move(memory)); }
  bool holds(const void* address) const override {
    return kind_of_memory(address) >= memory_kind::device;
  }
  void copy_now(const byte_block& to, const byte_block& from) const override {
    blocking_copy(to, from, runtime_, place_);
  }

  std::size_t largest_group(gpu_kernel& kernel) override {
    if (!kernel.entry) return 0;
    const std::size_t threads = load(kernel, place_.ordinal).most_items;
    return kernel.form == kernel_form::hierarchical ? max_group_size : threads;
  }
  std::size_t resident_groups(gpu_kernel& kernel, std::size_t items,
                              std::size_t local_bytes) override {
    const cuda::context_scope current(cuda::primary_context(place_.ordinal));
    const loaded_kernel& loaded = load(kernel, place_.ordinal);
    return loaded.resident_blocks(kernel.form == kernel_form::hierarchical ? 1 : items,
                                  loaded.with_spare(local_bytes, items));
  }

  /// The driver copies pageable memory on the calling thread, and makes that wait for the stream
  /// before a copy within the host. Neither may hold up the thread that drives the GPU.
  bool takes(command_group& group) const override {
    if (group.kind != command_kind::memory) return group.kind != command_kind::host_task;
    const gpu_work work = group.body.work();
    if (!work.to) return group.body.size() == 0;
    const auto kind = [](const byte_block& block) {
      return block.in_buffer || block.size() == 0 ? memory_kind::device
                                                  : kind_of_memory(block.first);
    };
    const memory_kind to = kind(*work.to);
    const memory_kind from = work.from ? kind(*work.from) : to;
    return std::min(to, from) > memory_kind::pageable && std::max(to, from) > memory_kind::pinned;
  }

  quiesce::event submit(command_group& group, std::shared_ptr<command_record> record) override {
    make_context();
    return submit_to_gpu(group, place_, usm_.bytes_held(),
                         record && record->timed
                             ? std::make_unique<gpu_clock::stopwatch>(clock_, std::move(record))
                             : nullptr);
  }

  std::unique_ptr<gpu_command> prepare(command_group& group) override {
    make_context();
    return prepare_for_gpu(group, place_);
  }
  const quiesce::device& place() const noexcept override { return place_; }
  gpu_driver& driver() noexcept override { return driver_; }

private:
  /// On the caller's thread rather than the runtime's: the driver may load libraries for it, and a
  /// plug-in's constructor holds the loader's lock.
  void make_context() {
    if (has_context_) return;
    cuda::primary_context(place_.ordinal);
    has_context_ = true;
  }

  quiesce::runtime& runtime_;
  const quiesce::device place_;
  const device_info info_;
  gpu_usm usm_;
  gpu_clock clock_;
  cuda_driver driver_;
  std::atomic<bool> has_context_{false};
};

/// Code runs on the later GPUs of its generation, unless it is for one alone, as `sm_90a` is.
bool has_code_for(std::string_view architectures, unsigned capability) {
  for (std::size_t at = 0; (at = architectures.find('_', at)) != std::string_view::npos;) {
    unsigned built = 0;
    const char* const end = architectures.data() + architectures.size();
    const char* const rest = std::from_chars(architectures.data() + ++at, end, built).ptr;
    const bool exact = rest != end && *rest == 'a';
    if (built == capability || (!exact && built < capability && built / 10 == capability / 10))
      return true;
  }
  return false;
}

std::string why_the_runtime_has_none() {
  if (std::getenv("QUIESCE_DEVICES")) return "QUIESCE_DEVICES names no CUDA device";
  for (const quiesce::device_finding& each : quiesce::find_devices()) {
    if (each.kind == quiesce::device_kind::cuda && !each.usable) return each.description;
  }
  return "the runtime has none";
}

} // namespace

gpu_search find_gpus(std::string_view architectures) {
  gpu_search found;
  quiesce::runtime& runtime = quiesce::default_runtime();
  for (const quiesce::device& each : runtime.devices()) {
    if (each.kind != quiesce::device_kind::cuda) continue;
    if (const unsigned capability = capability_of(each.ordinal);
        has_code_for(architectures, capability)) {
      found.usable.push_back(new cuda_device(runtime, each));
    } else {
      found.why_none = fmt::format("the program was built for {}, and {} ({}) needs --gpu sm_{}",
                                   architectures, each.name, each.description, capability);
      // Otherwise the default selector would fall back on the CPU without a word.
      fmt::print(stderr, "quiesce: a GPU is left out: {}\n", found.why_none);
    }
  }
  if (found.usable.empty() && found.why_none.empty()) found.why_none = why_the_runtime_has_none();
  return found;
}

} // namespace sycl::detail
