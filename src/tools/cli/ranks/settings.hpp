// Turns `-t`, `-g` and `-P` into the settings of a runtime.
#pragma once

#include "tools/cli/commands.hpp"

#include <quiesce/options.hpp>

namespace quiesce::cli {

/// Takes the first `use.gpus` of the GPUs that the runtime would use; throws if there are fewer, if
/// the grid does not fit the ranks, or if a runtime could not start. So a rank that cannot take
/// part fails here, and not while the others wait for it.
options runtime_options(const resources& use);

/// `QUIESCE_DEVICES` is set and leaves the CPU out, which then runs only what no GPU can.
bool cpu_is_left_out();

} // namespace quiesce::cli
