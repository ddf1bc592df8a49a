// Finds and selects devices, and makes contexts of them.
#include "frontends/sycl/cpu_info.hpp"
#include "frontends/sycl/device_filter.hpp"
#include "frontends/sycl/errors.hpp"
#include "frontends/sycl/gpu_device.hpp"
#include "frontends/sycl/process_wide.hpp"

#include <sycl/detail/queue/queue.hpp>

#include <fmt/core.h>

namespace sycl {

namespace detail {

struct device_state {
  /// Null for the CPU.
  gpu_device* gpu;
};

/// Each program or library that has GPU kernels calls it as it is loaded.
QUIESCE_API void announce_gpu_code(const char* architectures);

namespace {

constexpr device_state the_cpu{nullptr};

/// The GPU architectures that the loaded modules have code for.
struct architecture_list {
  std::string names;
};
constinit std::atomic<bool> has_gpu_code{false};
constinit std::atomic<const gpu_device*> some_gpu{nullptr};

struct device_list {
  device_filter filter = device_filter::from_environment();
  std::vector<device> admitted;
  std::vector<device_state> gpus;
  std::string why_no_gpu = "the program was built without --gpu";

  explicit device_list(bool with_gpus) {
    if (filter.admits({{"quiesce", "opencl", "native_cpu", "host"}, "cpu", 0}))
      admitted.push_back(internals::make<device>(&the_cpu));
    if (!with_gpus) return;
    if (!filter.may_admit({{"cuda"}, "gpu", 0})) {
      why_no_gpu = "that setting admits none";
      return;
    }
    const std::string architectures = process_wide<architecture_list>()->names;
    gpu_search found = translated([&] { return find_gpus(architectures); });
    why_no_gpu = std::move(found.why_none);
    gpus.reserve(found.usable.size());
    for (gpu_device* const each : found.usable) {
      some_gpu = each;
      const auto number = static_cast<int>(gpus.size());
      gpus.push_back({each});
      if (filter.admits({{"cuda"}, "gpu", number}))
        admitted.push_back(internals::make<device>(&gpus.back()));
    }
  }

  std::string why_none_suits() const {
    const std::string there = gpus.empty()
                                  ? "the CPU is there, as *:cpu, but no GPU: " + why_no_gpu
                                  : "the CPU is there, as *:cpu, and NVIDIA's GPUs, as cuda:*";
    if (admitted.empty())
      return fmt::format("no SYCL device matches {}; {}", filter.setting(), there);
    return fmt::format("no SYCL device suits the selector{}{}; {}",
                       filter.setting().empty() ? "" : " and ", filter.setting(), there);
  }
};

/// It starts no driver. The destructors of globals may need the lists.
const device_list& cpu_alone() {
  static const auto* const only = new device_list(false);
  return *only;
}

/// A library with GPU kernels may be loaded late.
const device_list& devices() {
  if (!has_gpu_code) return cpu_alone();
  static const auto* const all = new device_list(true);
  return *all;
}

std::vector<device> without_repeats(const std::vector<device>& all) {
  std::vector<device> distinct;
  for (const device& each : all) {
    if (std::ranges::count(distinct, each) == 0) distinct.push_back(each);
  }
  return distinct;
}

} // namespace

void announce_gpu_code(const char* architectures) {
  const process_wide<architecture_list> all;
  if (all->names != architectures) all->names.append(has_gpu_code ? "," : "").append(architectures);
  has_gpu_code = true;
}

gpu_device* gpu_of(const device& subject) noexcept { return internals::state(subject)->gpu; }

const gpu_device* gpu_holding(const void* address) {
  const gpu_device* const gpu = some_gpu; // With unified addresses, any GPU can copy for another.
  return gpu && gpu->holds(address) ? gpu : nullptr;
}

device select_device(const std::function<int(const device&)>& score) {
  const device_list& list = devices();
  const device* best = nullptr;
  int highest = -1;
  for (const device& each : list.admitted) {
    if (const int points = score(each); points > highest) {
      best = &each;
      highest = points;
    }
  }
  if (!best) throw exception(errc::runtime, list.why_none_suits());
  return *best;
}

device select_cpu() {
  const std::vector<device>& admitted = cpu_alone().admitted;
  return admitted.empty() ? select_device(cpu_selector_v) : admitted.front();
}

const device_info& info_of(const device& subject) {
  const gpu_device* const gpu = gpu_of(subject);
  return gpu ? gpu->get_info() : cpu_info();
}

std::string platform_version() { return QUIESCE_VERSION; }

context default_context(const device& with) {
  if (gpu_of(with)) {
    static const auto* const of_gpus = new context(with.get_platform());
    return *of_gpus;
  }
  static const auto* const of_cpu = new context(with);
  return *of_cpu;
}

std::vector<device> bundle_devices(const context& owner, const std::vector<device>& devices) {
  if (devices.empty()) fail(errc::invalid, "a kernel bundle needs at least one device");
  for (const device& each : devices) {
    if (std::ranges::count(internals::state(owner)->devices, each) == 0)
      fail(errc::invalid, "a kernel bundle names a device that is not its context's");
  }
  return without_repeats(devices);
}

} // namespace detail

device::device() : device(default_selector_v) {}

backend device::get_backend() const noexcept {
  return state_->gpu ? backend::ext_oneapi_cuda : backend::ext_quiesce;
}

bool device::has(aspect wanted) const {
  return std::ranges::count(state_->gpu ? state_->gpu->get_info().aspects : detail::cpu_aspects(),
                            wanted) > 0;
}

std::vector<device> device::get_devices(info::device_type type) {
  using enum info::device_type;
  if (type == cpu) return detail::cpu_alone().admitted;
  std::vector<device> found = detail::devices().admitted;
  if (type == automatic) return found.empty() ? found : std::vector{device()};
  std::erase_if(found, [type](const device& each) {
    return type != all && type != (each.state_->gpu ? gpu : cpu);
  });
  return found;
}

std::vector<device> platform::get_devices(info::device_type type) const {
  const bool first_only = type == info::device_type::automatic;
  if (first_only) type = info::device_type::all;
  if (state_ == backend::ext_quiesce) {
    if (type != info::device_type::all && type != info::device_type::cpu) return {};
    type = info::device_type::cpu;
  }
  std::vector<device> found = device::get_devices(type);
  std::erase_if(found, [this](const device& each) { return each.get_backend() != state_; });
  if (first_only && !found.empty()) return {found.front()};
  return found;
}

std::vector<platform> platform::get_platforms() {
  std::vector<platform> found;
  for (const device& each : detail::devices().admitted) {
    if (found.empty() || found.back() != each.get_platform()) found.push_back(each.get_platform());
  }
  return found;
}

context::context(const std::vector<device>& devices, async_handler handler,
                 const property_list& list) {
  if (devices.empty()) detail::fail(errc::invalid, "a context needs at least one device");
  for (const device& each : devices) {
    if (each.get_backend() != devices.front().get_backend())
      detail::fail(errc::invalid,
                   "a context cannot have both the CPU and a GPU; buffers need none");
  }
  state_ = std::make_shared<const detail::context_state>(detail::context_state{
      detail::without_repeats(devices), std::move(handler), detail::internals::state(list)});
}

} // namespace sycl
