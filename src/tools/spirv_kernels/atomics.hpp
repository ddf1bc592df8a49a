// Spells out atomic operations as SPIR-V's own. Left to itself, LLVM 22's code generator makes
// plain loads and stores of atomic ones.
#pragma once

#include "tools/spirv_kernels/kernel.hpp"

namespace quiesce::spirv_kernels {

/// Adds to the kernel's needs, and may give it an obstacle.
void lower_atomics(Function& entry, kernel& described);

} // namespace quiesce::spirv_kernels
