// One OpenCL device, behind the back-end interface.
#pragma once

#include "backends/opencl/hardware.hpp"

namespace quiesce::opencl {

/// It makes no driver call until it is entered.
std::unique_ptr<detail::backend> make_device(hardware& device);

} // namespace quiesce::opencl
