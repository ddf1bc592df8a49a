// Finds and selects devices, and makes contexts of them.
#include "frontends/sycl/cpu_info.hpp"
#include "frontends/sycl/device_filter.hpp"
#include "frontends/sycl/errors.hpp"
#include "frontends/sycl/gpu_device.hpp"
#include "frontends/sycl/process_wide.hpp"

#include <sycl/detail/queue/queue.hpp>
#include <sycl/detail/spirv/code.hpp>

#include <fmt/format.h>

#include <deque>
#include <unordered_map>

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
constinit std::atomic<bool> has_spirv_code{false};

const platform_state& cpu_platform() {
  static const auto* const only =
      new platform_state{backend::ext_quiesce, "Quiesce", "Quiesce", platform_version()};
  return *only;
}

std::string_view type_for_filter(const gpu_device& subject) {
  const info::device_type type = subject.get_info().type;
  return type == info::device_type::cpu ? "cpu" : type == info::device_type::gpu ? "gpu" : "acc";
}

struct device_list {
  device_filter filter = device_filter::from_environment();
  std::vector<device> admitted;
  /// CUDA's, and then OpenCL's.
  std::deque<device_state> gpus;
  std::string why_no_gpu = "the program was built without --gpu";
  /// Empty unless the program has SPIR-V.
  std::string why_no_opencl;

  device_list(bool with_cuda, bool with_opencl) {
    if (with_cuda) {
      const std::string architectures = process_wide<architecture_list>()->names;
      why_no_gpu = add("cuda", {"gpu"}, [&] { return find_gpus(architectures); });
    } else if (with_opencl) {
      why_no_gpu = "the program was built for none of NVIDIA's";
    }
    if (with_opencl) why_no_opencl = add("opencl", {"cpu", "gpu", "acc"}, find_opencl_devices);
    // In a program without SPIR-V, our own CPU stands in for OpenCL's.
    if (filter.admits(
            {{"quiesce", "native_cpu", "host", has_spirv_code ? "" : "opencl"}, "cpu", 0}))
      admitted.insert(admitted.begin(), internals::make<device>(&the_cpu));
  }

  /// Returns why that back end has no device, or nothing.
  std::string add(std::string_view backend, std::initializer_list<std::string_view> types,
                  const std::function<gpu_search()>& find) {
    if (std::ranges::none_of(types,
                             [&](auto type) { return filter.may_admit({{backend}, type, 0}); }))
      return "that setting admits none";
    const gpu_search found = translated(find);
    for (int number = 0; gpu_device* const each : found.usable) {
      gpus.push_back({each});
      if (filter.admits({{backend}, type_for_filter(*each), number++}))
        admitted.push_back(internals::make<device>(&gpus.back()));
    }
    return found.usable.empty() ? found.why_none : "";
  }

  std::string why_none_suits() const {
    std::string there = "the CPU is there, as *:cpu, ";
    there += why_no_gpu.empty() ? "and NVIDIA's GPUs, as cuda:*" : "but no GPU: " + why_no_gpu;
    if (!why_no_opencl.empty()) there += "; and no OpenCL device: " + why_no_opencl;
    for (int number = 0; const device_state& each : gpus) {
      if (each.gpu->is_cuda()) continue;
      there += fmt::format("; opencl:{} is the {} {}", number++, type_for_filter(*each.gpu),
                           each.gpu->place().description);
    }
    if (admitted.empty())
      return fmt::format("no SYCL device matches {}; {}", filter.setting(), there);
    return fmt::format("no SYCL device suits the selector{}{}; {}",
                       filter.setting().empty() ? "" : " and ", filter.setting(), there);
  }
};

/// Null until there may be GPUs.
constinit std::atomic<const device_list*> whole_list{nullptr};

/// It starts no driver. The destructors of globals may need the lists.
const device_list& cpu_alone() {
  static const auto* const only = new device_list(false, false);
  return *only;
}

/// A library with GPU kernels may be loaded late.
const device_list& devices() {
  if (!has_gpu_code && !has_spirv_code) return cpu_alone();
  static const auto* const all = whole_list = new device_list(has_gpu_code, has_spirv_code);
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

void announce_spirv_code() {
  if (!has_spirv_code.exchange(true)) expect_opencl_devices();
}

gpu_device* gpu_of(const device& subject) noexcept { return internals::state(subject)->gpu; }

const gpu_device* gpu_holding(const void* address) {
  const device_list* const list = whole_list;
  if (!list) return nullptr;
  // With unified addresses, any of CUDA's GPUs can copy for another.
  for (const device_state& each : list->gpus) {
    if ((!each.gpu->is_cuda() || &each == &list->gpus.front()) && each.gpu->holds(address))
      return each.gpu;
  }
  return nullptr;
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
    const platform on = with.get_platform();
    const context fresh(on);
    using by_platform = std::unordered_map<platform, context>;
    return process_wide<by_platform>()->try_emplace(on, fresh).first->second;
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
  return state_->gpu ? state_->gpu->platform().kind : backend::ext_quiesce;
}

platform device::get_platform() const {
  return detail::internals::make<platform>(state_->gpu ? &state_->gpu->platform()
                                                       : &detail::cpu_platform());
}

bool device::has(aspect wanted) const {
  return std::ranges::count(state_->gpu ? state_->gpu->get_info().aspects : detail::cpu_aspects(),
                            wanted) > 0;
}

std::vector<device> device::get_devices(info::device_type type) {
  using enum info::device_type;
  if (type == cpu && !detail::has_spirv_code) return detail::cpu_alone().admitted;
  std::vector<device> found = detail::devices().admitted;
  if (type == automatic) return found.empty() ? found : std::vector{device()};
  std::erase_if(found, [type](const device& each) {
    return type != all && type != (each.state_->gpu ? each.state_->gpu->get_info().type : cpu);
  });
  return found;
}

std::vector<device> platform::get_devices(info::device_type type) const {
  const bool first_only = type == info::device_type::automatic;
  if (first_only) type = info::device_type::all;
  if (state_->kind == backend::ext_quiesce) {
    if (type != info::device_type::all && type != info::device_type::cpu) return {};
    type = info::device_type::cpu;
  }
  std::vector<device> found = device::get_devices(type);
  std::erase_if(found, [this](const device& each) { return each.get_platform() != *this; });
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
    if (each.get_platform() != devices.front().get_platform()) {
      detail::fail(errc::invalid, "a context cannot have both the CPU and a GPU, or an OpenCL "
                                  "device and any other; buffers need none");
    }
  }
  state_ = std::make_shared<const detail::context_state>(detail::context_state{
      detail::without_repeats(devices), std::move(handler), detail::internals::state(list)});
}

} // namespace sycl
