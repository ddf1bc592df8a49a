// Turns `-t`, `-g` and `-P` into the settings of a runtime.
#pragma once

#include <quiesce/options.hpp>

#include <optional>

namespace quiesce::cli {

/// `-t`, `-g` and `-P`. What is not given is left to the runtime and its environment variables.
struct resources {
  std::optional<int> threads;
  std::optional<int> gpus;
  /// 0 leaves it to the library.
  int grid_rows = 0;
};

/// Takes the first `use.gpus` of the GPUs that the runtime would use; throws if there are fewer, if
/// the grid does not fit the ranks, or if a runtime could not start. So a rank that cannot take
/// part fails here, and not while the others wait for it.
options runtime_options(const resources& use);

/// `QUIESCE_DEVICES` is set and leaves the CPU out, which then runs only what no GPU can.
bool cpu_is_left_out();

} // namespace quiesce::cli
