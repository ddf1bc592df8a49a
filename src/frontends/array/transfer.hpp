// Copies between the devices and the program.
#pragma once

#include "frontends/array/storage/storage.hpp"

namespace quiesce::arrays {

/// A copy on `place`.
array copy_to(const array& x, const device& place);
/// A new array on the CPU, whose bytes `fill` sets before this returns.
array filled_by(layout packed, const std::function<void(std::byte*)>& fill);
/// Waits for the first element of `x`.
number first_element(const array& x);

} // namespace quiesce::arrays
