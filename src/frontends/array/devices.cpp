#include "frontends/array/devices.hpp"

#include "frontends/array/cuda/gpu.hpp"
#include "frontends/array/types/errors.hpp"

#include <fmt/format.h>

#include <cstdlib>

namespace quiesce::arrays {
namespace {

[[noreturn]] void refuse_device(std::string_view name) {
  std::string usable;
  for (const device& each : globals().rt.devices()) {
    if (each.kind != device_kind::opencl) usable += (usable.empty() ? "" : ", ") + each.name;
  }
  std::string reason;
  for (const device_finding& each :
       name.starts_with("cuda") ? find_devices() : std::vector<device_finding>()) {
    if (each.kind == device_kind::cuda && !each.usable) reason = "; " + each.description;
    if (each.usable && each.name == name) reason = "; QUIESCE_DEVICES leaves it out";
  }
  throw value_error(
      fmt::format("arrays cannot use the device '{}'; they can use {}{}", name, usable, reason));
}

} // namespace

const device& find_device(std::string_view name) {
  if (const device& cpu = globals().rt.cpu(); name == cpu.name) return cpu;
  for (const device& each : globals().rt.devices()) {
    const bool is_cuda = each.kind == device_kind::cuda;
    if (each.name != name && !(is_cuda && name == "cuda")) continue;
    if (is_cuda) gpu::require_compiler();
    if (each.kind != device_kind::opencl) return each;
  }
  refuse_device(name);
}

const device& default_device() {
  global_state& state = globals();
  if (state.default_device) return *state.default_device;
  const char* const name = std::getenv("QUIESCE_ARRAY_DEVICE");
  try {
    state.default_device = name && *name ? &find_device(name) : &state.rt.cpu();
  } catch (const value_error& refusal) {
    throw value_error(fmt::format("QUIESCE_ARRAY_DEVICE: {}", refusal.what()));
  }
  return *state.default_device;
}

} // namespace quiesce::arrays
