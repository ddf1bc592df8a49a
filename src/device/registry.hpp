// The back ends that exist, and the reading of a `QUIESCE_DEVICES` list.
#pragma once

#include "device/backend.hpp"

#include <optional>
#include <vector>

namespace quiesce::detail {

/// Defined by the CUDA back end, or by its stand-in when that is not built.
backend_family cuda_family();

/// Adds a family. Call it before any runtime starts.
void register_family(backend_family family);

struct chosen_device {
  device identity;
  std::unique_ptr<backend> engine;
};

struct device_choice {
  /// If not, the CPU runs only the tasks that no other device can.
  bool cpu_listed = true;
  std::vector<chosen_device> devices;
};

inline constexpr std::size_t most_devices = 63;

/// `setting` names the list in errors.
device_choice choose_devices(const std::optional<std::string>& list, std::string_view setting);

device_finding find_cpu();

} // namespace quiesce::detail
