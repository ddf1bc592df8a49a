// The back ends that a runtime can choose its devices from.
#pragma once

#include "engine/device/device_choice.hpp"

namespace quiesce::detail {

/// The built-in ones first.
family_list backend_families();

/// Adds a family. Call it before any runtime starts.
void register_family(backend_family family);

} // namespace quiesce::detail
