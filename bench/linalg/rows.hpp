// The comparisons that the benchmark can run.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace quiesce::bench {

/// What is not set is chosen by each row.
struct settings {
  std::optional<std::size_t> m;
  std::optional<std::size_t> n;
  std::optional<std::size_t> k;
  std::optional<int> threads;
  std::optional<int> rounds;
  /// Given tile sizes, each a contender beside the automatic one.
  std::vector<std::size_t> tiles;
  std::string devices = "cpu,cuda:0";
  std::vector<int> xt_blocks{4096, 8192};
  bool pageable = false;
};

void cpu_dgemm(const settings& given);
void cpu_dpotrf(const settings& given);
void gpu_sgemm(const settings& given);
void gpu_dgemm(const settings& given);
void gpu_dpotrf(const settings& given);

} // namespace quiesce::bench
