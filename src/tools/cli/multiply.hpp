// `quiesce multiply`: C = A B, with vectors treated as NumPy's @ treats them.
#pragma once

#include "tools/cli/matrices/file_job.hpp"

namespace quiesce::cli {

/// Prints its result, or throws.
void multiply(const file_job& job);

} // namespace quiesce::cli
