// `quiesce report`: prints where a traced run's time went, and may draw it.
#pragma once

#include <optional>
#include <string>

namespace quiesce::cli {

struct report_job {
  std::string trace;
  std::optional<std::string> output;
  /// A graph has a node for each task, however many there are.
  bool all_tasks = false;
};

/// Prints its result, or throws.
void report(const report_job& job);

} // namespace quiesce::cli
