// Adds SPIR-V to a build for the CPU or for NVIDIA's GPUs.
#pragma once

#include "tools/sycl_compiler/installation.hpp"

namespace quiesce::wrapper {

/// Does a request that has at most one source, with that clang, and returns the status.
using host_build = std::function<int(const request& asked, const fs::path& clang)>;

/// Each source gets a pass for SPIR-V, whose result is linked into its pass for the host.
int build_with_spirv(const request& asked, const installation& quiesce, const host_build& build);

} // namespace quiesce::wrapper
