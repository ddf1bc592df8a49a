// The calls of <quiesce/opencl_device.hpp> that are about one device.
#include "backends/opencl/hardware.hpp"

#include <quiesce/opencl_device.hpp>

namespace quiesce::opencl {
namespace {

hardware& hardware_of(const device& place) {
  const auto ordinal = static_cast<std::size_t>(place.ordinal);
  if (place.kind != device_kind::opencl || ordinal >= all_hardware().size())
    throw usage_error(place.name + " is not an OpenCL device");
  return *all_hardware()[ordinal];
}

} // namespace

_cl_device_id* native_device(const device& place) { return hardware_of(place).id; }
_cl_context* native_context(const device& place) { return hardware_of(place).context(); }
bool adopt_context(const device& place, _cl_context* own) { return hardware_of(place).adopt(own); }
bool takes_spirv(const device& place) { return hardware_of(place).takes_spirv; }

} // namespace quiesce::opencl
