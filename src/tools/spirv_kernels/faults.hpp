// Finds what a flat kernel does that it cannot.
#pragma once

#include "tools/spirv_kernels/kernel.hpp"

#include <set>

namespace quiesce::spirv_kernels {

/// Each completes a sentence about the kernel.
struct faults {
  /// What SYCL forbids. The build fails.
  std::set<std::string> errors;
  /// Functions and constants that another file may have.
  std::set<std::string> missing;
  /// What other devices can do. The kernel gets no SPIR-V.
  std::string obstacle;
};

/// The module has one kernel.
faults find_faults(Module& module);

} // namespace quiesce::spirv_kernels
