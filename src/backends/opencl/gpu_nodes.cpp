#include "backends/opencl/gpu_nodes.hpp"

namespace quiesce::opencl {

namespace fs = std::filesystem;

gpu_nodes find_gpu_nodes(const fs::path& root) {
  std::error_code ignored;
  gpu_nodes found{.nvidia = fs::exists(root / "dev/nvidiactl", ignored)};
  // AMD's compute driver, WSL, and the Mali, Adreno and Vivante drivers that are outside DRM.
  for (const char* const node : {"kfd", "dxg", "mali", "mali0", "kgsl-3d0", "galcore"}) {
    found.others = found.others || fs::exists(root / "dev" / node, ignored);
  }
  for (fs::directory_iterator each(root / "dev/dri", ignored); each != fs::directory_iterator();
       each.increment(ignored)) {
    const fs::path node = each->path().filename();
    if (!node.native().starts_with("renderD")) continue;
    const fs::path driver = root / "sys/class/drm" / node / "device/driver";
    (fs::read_symlink(driver, ignored).filename() == "nvidia" ? found.nvidia : found.others) = true;
  }
  return found;
}

} // namespace quiesce::opencl
