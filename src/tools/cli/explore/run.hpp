// One run of a program under a time limit: how it ended, and what it printed.
#pragma once

#include "tools/cli/explore/child.hpp"
#include "tools/cli/explore/repeated_input.hpp"
#include "tools/cli/explore/transcript.hpp"

#include <functional>

namespace quiesce::cli {

struct run_limits {
  double seconds;
  /// The bytes of standard output to keep for comparing.
  std::size_t output;
};

struct run_result {
  /// Nothing if the time ran out.
  std::optional<child::ending> ending;
  transcript output;
  transcript errors;
};

/// `on_tick` is given the seconds so far, at the start and several times a second. The program's
/// process group is killed before this returns or throws, or a signal ends the command.
run_result run(program_call what, repeated_input& input, const run_limits& limits,
               const std::function<void(double)>& on_tick);

} // namespace quiesce::cli
