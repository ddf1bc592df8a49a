// Turns `-t` and `-g` into the settings of a runtime.
#pragma once

#include "cli/commands.hpp"

#include <quiesce/options.hpp>

namespace quiesce::cli {

/// Takes the first `use.gpus` of the GPUs that the runtime would use; throws if there are fewer.
options runtime_options(const resources& use);

/// `QUIESCE_DEVICES` is set and leaves the CPU out, which then runs only what no GPU can.
bool cpu_is_left_out();

} // namespace quiesce::cli
