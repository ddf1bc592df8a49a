// Computes integers of the widths that SPIR-V lacks in pairs of words. They come from `__int128`,
// from bit-fields, and from the optimiser.
#pragma once

#include "tools/spirv_kernels/kernel.hpp"

namespace quiesce::spirv_kernels {

/// The function has no vector, no switch and no unreachable block. False if it does something with
/// such an integer that is not provided for, such as dividing 128 bits.
bool lower_odd_integers(Function& entry);

} // namespace quiesce::spirv_kernels
