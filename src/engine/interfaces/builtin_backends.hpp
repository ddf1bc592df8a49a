// What the back ends of libquiesce define. One that is not built has a stand-in that says so.
#pragma once

#include "engine/interfaces/backend.hpp"

#include <array>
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

backend_family cuda_family();
backend_family opencl_family();
/// The usable CUDA devices, by name, so that OpenCL does not offer them again.
std::vector<std::pair<std::string, gpu_identity>> cuda_identities();

/// Shows each body as a range in a profiler, on the thread that calls it.
struct profiler_hooks {
  void (*begin_range)(const char* name) noexcept;
  void (*end_range)() noexcept;
};

/// Null unless one of NVIDIA's profilers is attached.
const profiler_hooks* cuda_profiler() noexcept;

} // namespace quiesce::detail
