// The subcommands, apart from how their arguments are spelt. Each prints its result, or throws.
#pragma once

#include "tools/cli/bench/problem.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace quiesce::cli {

/// `-t`, `-g` and `-P`. What is not given is left to the runtime and its environment variables.
struct resources {
  std::optional<int> threads;
  std::optional<int> gpus;
  /// 0 leaves it to the library.
  int grid_rows = 0;
};

enum class method : std::uint8_t { automatic, cholesky, lu, qr };
/// As `--method` spells them, in that order.
inline constexpr std::array<std::string_view, 4> method_names{"auto", "cholesky", "lu", "qr"};
inline std::string_view name_of(method how) { return method_names[static_cast<std::size_t>(how)]; }

/// The arguments of `solve` and `multiply`.
struct file_job {
  std::string a;
  std::optional<std::string> b;
  std::optional<std::string> output;
  resources use;
  /// 0 leaves it to the library.
  std::size_t tile = 0;
  bool json = false;
  method how = method::automatic;
};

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

struct explore_plan {
  /// The program, then its arguments.
  std::vector<std::string> command;
  int runs = 20;
  std::uint64_t first_seed = 0;
  /// Seconds for each run.
  double timeout = 60;
  bool ignore_output = false;
};

struct report_job {
  std::string trace;
  std::optional<std::string> output;
  /// A graph has a node for each task, however many there are.
  bool all_tasks = false;
};

void devices();
void solve(const file_job& job);
void multiply(const file_job& job);
void bench(const bench_plan& plan);
void explore(const explore_plan& plan);
void report(const report_job& job);

} // namespace quiesce::cli
