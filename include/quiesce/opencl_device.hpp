// OpenCL's own objects behind a device, for code that builds programs or makes buffers outside a
// body. Including this needs no OpenCL header.
#pragma once

#include <quiesce/device.hpp>
#include <quiesce/opencl.hpp>

namespace quiesce::opencl {

/// These take one of a runtime's OpenCL devices, and throw `usage_error` for any other. The objects
/// are those that a body gets.
QUIESCE_API _cl_device_id* native_device(const device& place);
QUIESCE_API _cl_context* native_context(const device& place);
/// Makes the program's context the device's, and retains it. False if the device has another
/// already: it gets one when it is first used, and keeps that for the life of the process.
QUIESCE_API bool adopt_context(const device& place, _cl_context* own);

/// Whether it takes SPIR-V 1.4 with generic addresses of 64 bits.
QUIESCE_API bool takes_spirv(const device& place);
/// From now on, a runtime whose devices are not named also uses those that take SPIR-V but are no
/// GPUs. That does not change one that has found its devices already.
QUIESCE_API void use_spirv_devices() noexcept;

} // namespace quiesce::opencl
