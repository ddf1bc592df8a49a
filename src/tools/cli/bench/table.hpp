// The benchmark's output: a header and a row for each run.
#pragma once

#include "tools/cli/bench/problem.hpp"

#include <optional>
#include <string>

namespace quiesce::cli {

struct measurement {
  problem task;
  int threads = 0;
  std::size_t gpus = 0;
  std::size_t tile = 0;
  double seconds = 0;
  /// Empty without a check. See `trial::error`.
  std::optional<double> error;
  int grid_rows = 1;
  int grid_columns = 1;
};

/// Gives lines whose fields are separated by semicolons, or else aligned.
class table {
public:
  table(bool aligned, bool check) : aligned_(aligned), check_(check) {}

  std::string header() const;
  std::string row(const measurement& run);
  /// Throws if any row has said FAILED.
  void require_success() const;

private:
  std::string line(const std::vector<std::string>& fields) const;

  bool aligned_;
  bool check_;
  std::size_t rows_ = 0;
  std::size_t failures_ = 0;
};

} // namespace quiesce::cli
