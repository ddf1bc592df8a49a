// Turns a kernel's function into SPIR-V, with LLVM's code generator.
#pragma once

#include "tools/spirv_kernels/kernel.hpp"

namespace quiesce::spirv_kernels {

/// `entry` has its parameters, and a module to itself. Gives the kernel its words, or an obstacle.
void generate_code(Function& entry, kernel& described);

} // namespace quiesce::spirv_kernels
