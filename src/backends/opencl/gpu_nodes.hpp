// Which GPUs the kernel offers this process, told from the device nodes alone. Loading the OpenCL
// drivers costs far more, since some bring LLVM with them.
#pragma once

#include <filesystem>

namespace quiesce::opencl {

struct gpu_nodes {
  /// Of NVIDIA's own driver, whose GPUs CUDA reaches too.
  bool nvidia = false;
  bool others = false;
};

/// Looks at `dev` and `sys` under `root`. A node of unknown make counts among the others.
gpu_nodes find_gpu_nodes(const std::filesystem::path& root = "/");

} // namespace quiesce::opencl
