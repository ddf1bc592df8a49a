// Finds the device that a Python program names.
#pragma once

#include <quiesce/device.hpp>

#include <string_view>

namespace quiesce::arrays {

/// `cpu`, `cuda:0`, or `cuda` for the first GPU. Throws `value_error`, with the reason, if the
/// runtime does not have it or arrays cannot use it.
const device& find_device(std::string_view name);

} // namespace quiesce::arrays
