// What the CPU device says about itself.
#pragma once

#include <sycl/detail/common/info.hpp>

namespace sycl::detail {

const std::vector<aspect>& cpu_aspects();
/// The first call starts the default runtime, which knows the cores and the memory.
const device_info& cpu_info();

} // namespace sycl::detail
