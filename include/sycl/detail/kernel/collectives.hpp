// What the items of a group do together, for the device that this pass of the compiler is for.
#pragma once

#ifdef __SYCL_DEVICE_ONLY__
#include <sycl/detail/kernel/device_ranges.hpp>
#else
#include <sycl/detail/cpu/collectives.hpp>
#endif
