// Takes the place of the OpenCL back end in a build without it, to say so.
#include "engine/interfaces/builtin_backends.hpp"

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
