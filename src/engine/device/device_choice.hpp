// The back ends that exist, and the reading of a `QUIESCE_DEVICES` list.
#pragma once

#include "engine/interfaces/backend.hpp"

#include <optional>
#include <vector>

namespace quiesce::detail {

/// What tells that two drivers mean the same GPU. A driver may know neither.
struct gpu_identity {
  std::optional<std::array<char, 16>> uuid;
  /// Domain, bus and device.
  std::optional<std::array<int, 3>> pci;
};

inline bool same_gpu(const gpu_identity& a, const gpu_identity& b) noexcept {
  const bool has_uuid = a.uuid && *a.uuid != std::array<char, 16>{};
  return (has_uuid && a.uuid == b.uuid) || (a.pci && a.pci == b.pci);
}

/// Each is defined by its back end, or by a stand-in when that is not built.
backend_family cuda_family();
backend_family opencl_family();
/// The usable CUDA devices, by name.
std::vector<std::pair<std::string, gpu_identity>> cuda_identities();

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
  /// The default devices are wanted, and have not been looked for.
  bool postponed = false;
};

inline constexpr std::size_t most_devices = 63;

/// `setting` names the list in errors.
device_choice choose_devices(const std::optional<std::string>& list, std::string_view setting);
/// The same, but without a list it starts no driver.
device_choice choose_or_postpone(const std::optional<std::string>& list, std::string_view setting);

device_finding find_cpu();

} // namespace quiesce::detail
