// Finds whether all items of a work-group reach a kernel's sub-group functions together. PoCL runs
// those as if they did, and gives wrong results otherwise.
#pragma once

#include "tools/spirv_kernels/kernel.hpp"

namespace quiesce::spirv_kernels {

/// It errs towards true.
bool sub_groups_may_part(Function& entry);

} // namespace quiesce::spirv_kernels
