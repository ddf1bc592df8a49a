#include "frontends/sycl/gpu_device.hpp"

namespace sycl::detail {

void expect_opencl_devices() noexcept {}

gpu_search find_opencl_devices() { return {{}, "Quiesce was built without OpenCL"}; }

} // namespace sycl::detail
