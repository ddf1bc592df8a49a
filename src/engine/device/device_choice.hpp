// Chooses a runtime's devices, from a `QUIESCE_DEVICES` list or by default.
#pragma once

#include "engine/interfaces/backend.hpp"

#include <optional>
#include <vector>

namespace quiesce::detail {

using family_list = std::span<const backend_family>;

struct chosen_device {
  device identity;
  std::unique_ptr<backend> implementation;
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
device_choice choose_devices(family_list families, const std::optional<std::string>& list,
                             std::string_view setting);
/// The same, but without a list it starts no driver.
device_choice choose_or_postpone(family_list families, const std::optional<std::string>& list,
                                 std::string_view setting);

device_finding find_cpu();

} // namespace quiesce::detail
