// The error that `QUIESCE_CHECK` gives, on the CPU and on devices, for a read that was changed.
#pragma once

#include "engine/graph/datum.hpp"

namespace quiesce::detail {

/// Throws the `usage_error` that names `task` and the datum of `use`.
[[noreturn]] void refuse_changed_read(const node& task, const edge& use, bool through_argument);

} // namespace quiesce::detail
