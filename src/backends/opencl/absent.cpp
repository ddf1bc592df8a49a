// Takes the place of the OpenCL back end in a build without it, to say so.
#include "engine/interfaces/builtin_backends.hpp"

#include <quiesce/error.hpp>
#include <quiesce/opencl_device.hpp>

namespace quiesce::opencl {
namespace {

[[noreturn]] void refuse(const device& place) {
  throw usage_error(place.name + " is not an OpenCL device");
}

} // namespace

_cl_device_id* native_device(const device& place) { refuse(place); }
_cl_context* native_context(const device& place) { refuse(place); }
bool adopt_context(const device& place, _cl_context* /*own*/) { refuse(place); }
bool takes_spirv(const device& place) { refuse(place); }
void use_spirv_devices() noexcept {}

} // namespace quiesce::opencl

namespace quiesce::detail {

backend_family opencl_family() {
  const auto find = [] {
    return std::vector<device_finding>{
        {"opencl", device_kind::opencl, false,
         "this build has no OpenCL back end; install the OpenCL headers and build again"}};
  };
  return {"opencl", find, nullptr, false};
}

} // namespace quiesce::detail
