// Checks a runtime's options, and merges them with the environment.
#pragma once

#include "engine/graph/settings.hpp"

namespace quiesce::detail {

/// Throws `usage_error`, which names the variable or the field.
settings resolve(const options& given);

} // namespace quiesce::detail
