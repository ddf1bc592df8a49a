// How many cores this process may really use.
#pragma once

#include <vector>

namespace quiesce::detail {

/// The calling thread's affinity, as it was before OpenMP bound it.
std::vector<int> allowed_cores();
/// How many those are, capped by the quota.
int usable_cores();

} // namespace quiesce::detail
