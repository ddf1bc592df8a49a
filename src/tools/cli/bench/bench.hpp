// `quiesce bench`: runs every combination of the plan's functions, sizes and tiles.
#pragma once

#include "tools/cli/bench/problem.hpp"
#include "tools/cli/ranks/settings.hpp"

#include <cstddef>
#include <vector>

namespace quiesce::cli {

/// Every combination of the lists is run. An empty `m` or `k` follows `n`.
struct bench_plan {
  std::vector<function> functions{function{}};
  std::vector<std::size_t> m;
  std::vector<std::size_t> n{1000};
  std::vector<std::size_t> k;
  /// 0 leaves it to the library.
  std::vector<std::size_t> tiles{0};
  resources use;
  int iterations = 1;
  bool check = false;
  bool aligned = false;
};

/// Prints its result, or throws.
void bench(const bench_plan& plan);

} // namespace quiesce::cli
