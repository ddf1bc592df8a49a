// Programs built from source, once for each device, source and options in the life of the process.
#pragma once

#include "backends/opencl/hardware.hpp"

#include <quiesce/opencl_kernel.hpp>

namespace quiesce::opencl {

/// Any thread may call it, and waits only for a build of the same program. Throws `device_error`
/// with the compiler's log; a source that the compiler has rejected is not given to it again.
cl_program program_for(hardware& device, const kernel& code);

} // namespace quiesce::opencl
