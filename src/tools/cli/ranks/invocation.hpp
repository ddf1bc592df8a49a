// Checks that all the ranks of a job were asked for the same thing, since they do it together.
#pragma once

#include <string>
#include <vector>

namespace quiesce::cli {

inline constexpr const char* one_problem_advice =
    "the ranks of a job share one problem, so start a job for each";

struct invocation {
  /// The subcommand and its arguments, in a fixed order, without those that count for each rank.
  std::string words;
  /// The files that it names, from the first that it reads.
  std::vector<std::string> files;
};

/// Every rank calls it. Throws on all of them if one differs from rank 0.
void require_same_on_all_ranks(const invocation& own);

} // namespace quiesce::cli
