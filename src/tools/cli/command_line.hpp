// The arguments of `quiesce`: their spelling, their help, and what they ask for.
#pragma once

#include "tools/cli/ranks/invocation.hpp"

#include <functional>
#include <optional>
#include <string_view>

namespace quiesce::cli {

struct request {
  std::function<void()> run;
  /// Empty for what needs no other ranks.
  std::optional<invocation> shared;
};

/// The subcommand that the arguments ask for, ready to run. Throws if they make no sense.
request parse(int argc, char** argv);

/// MPI starts once in a rank's life, and only if all ranks start it. So what a job script may call
/// on one rank, or twice, leaves it alone.
bool needs_no_ranks(std::string_view subcommand);

} // namespace quiesce::cli
