// `quiesce explore`: runs a program under one seed after another, and explains the first bad run.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace quiesce::cli {

struct explore_plan {
  /// The program, then its arguments.
  std::vector<std::string> command;
  int runs = 20;
  std::uint64_t first_seed = 0;
  /// Seconds for each run.
  double timeout = 60;
  bool ignore_output = false;
};

/// Prints its result, or throws.
void explore(const explore_plan& plan);

} // namespace quiesce::cli
