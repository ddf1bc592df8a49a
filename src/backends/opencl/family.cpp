// Lists the OpenCL devices, or the reason why there are none.
#include "backends/opencl/device.hpp"
#include "backends/opencl/gpu_nodes.hpp"
#include "base/process/fork_generation.hpp"

#include <quiesce/opencl_device.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace quiesce::opencl {
namespace {

constinit std::atomic<bool> uses_spirv_devices{false};

std::vector<device_finding> none_because(std::string reason) {
  return {{"opencl", device_kind::opencl, false, std::move(reason)}};
}

/// The name by which CUDA, or an earlier OpenCL driver, already offers the device; or nothing.
std::string other_name(const hardware& device, std::span<const device_finding> earlier) {
  if (device.is_nvidia) {
    for (const auto& [name, identity] : detail::cuda_identities()) {
      if (detail::same_gpu(identity, device.identity)) return name;
    }
  }
  for (std::size_t i = 0; i < earlier.size(); ++i) {
    if (earlier[i].usable && detail::same_gpu(all_hardware()[i]->identity, device.identity)) {
      return earlier[i].name;
    }
  }
  return {};
}

std::vector<device_finding> search() {
  std::vector<device_finding> all;
  try {
    for (const auto& device : all_hardware()) {
      const bool usable = device->obstacle.empty();
      all.push_back({fmt::format("opencl:{}", all.size()), device_kind::opencl, usable,
                     device->description + (usable ? "" : ": " + device->obstacle), device->memory,
                     device->is_gpu, other_name(*device, all)});
    }
  } catch (const device_error& error) {
    return none_because(error.what());
  }
  return all;
}

std::vector<device_finding> find() {
  static const unsigned generation = detail::fork_generation;
  // Before the second static, whose guard another thread may have held at the fork.
  if (generation != detail::fork_generation) {
    return none_because("OpenCL does not work in the child of a fork once the parent has used it");
  }
  static const auto* const found = new std::vector<device_finding>(search());
  return *found;
}

bool may_have_a_default_device() {
  static const gpu_nodes nodes = find_gpu_nodes();
  if (uses_spirv_devices) return true;
  return nodes.others || (nodes.nvidia && std::ranges::none_of(detail::cuda_family().find(),
                                                               &device_finding::usable));
}

bool is_wanted(int ordinal) {
  return uses_spirv_devices && all_hardware()[static_cast<std::size_t>(ordinal)]->takes_spirv;
}

} // namespace

void use_spirv_devices() noexcept { uses_spirv_devices = true; }

} // namespace quiesce::opencl

namespace quiesce::detail {

backend_family opencl_family() {
  const auto make = [](int ordinal) {
    return opencl::make_device(*opencl::all_hardware()[static_cast<std::size_t>(ordinal)]);
  };
  return {"opencl", opencl::find, make, true, opencl::may_have_a_default_device, opencl::is_wanted};
}

} // namespace quiesce::detail
