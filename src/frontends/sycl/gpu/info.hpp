// What a GPU says about itself.
#pragma once

#include <sycl/detail/common/info.hpp>

#include <quiesce/device.hpp>

namespace sycl::detail {

/// 90 for `sm_90`.
unsigned capability_of(int ordinal);
/// Makes no context.
device_info gpu_info(const quiesce::device& place);

} // namespace sycl::detail
