// The header and the namespace from before SYCL 2020.
#pragma once

#include <sycl/sycl.hpp>

namespace cl {

namespace sycl = ::sycl;

} // namespace cl
