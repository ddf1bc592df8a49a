// `quiesce solve`: picks a method for A X = B, and refuses a matrix that is singular.
#pragma once

#include "tools/cli/matrices/file_job.hpp"

namespace quiesce::cli {

/// Prints its result, or throws.
void solve(const file_job& job);

} // namespace quiesce::cli
