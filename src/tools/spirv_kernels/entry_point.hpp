// Gives a kernel the parameters of sycl/detail/spirv/code.hpp, in the place of its markers.
#pragma once

#include "tools/spirv_kernels/kernel.hpp"

namespace quiesce::spirv_kernels {

/// Reads what an entry point says of itself, and takes that call out.
kernel read_entry_point(Function& entry);

/// `flat` has been through `flatten`, and goes. Fills in the kernel's numbers.
Function& give_parameters(Function& flat, kernel& described);

} // namespace quiesce::spirv_kernels
