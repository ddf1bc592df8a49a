#include "frontends/sycl/gpu_device.hpp"

namespace sycl::detail {

void expect_opencl_devices() noexcept {}

void add_opencl_work(std::vector<quiesce::event>& /*pending*/, location /*where*/) {}

gpu_search find_opencl_devices() { return {{}, "Quiesce was built without OpenCL"}; }

} // namespace sycl::detail
