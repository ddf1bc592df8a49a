// `quiesce devices`: what the machine has, and what the current settings make of it.
#pragma once

namespace quiesce::cli {

/// Prints its result, or throws.
void devices();

} // namespace quiesce::cli
