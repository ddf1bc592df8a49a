// The columns, named as in Chameleon's testing driver so that its users' scripts can read them.
#include "tools/cli/bench/table.hpp"

#include "tools/io/error.hpp"

#include <array>

namespace quiesce::cli {
namespace {

struct column {
  std::string_view name;
  int width;
};

constexpr std::array<column, 14> columns{{{"Id", 4},
                                          {"Function", 8},
                                          {"threads", 7},
                                          {"gpus", 4},
                                          {"P", 2},
                                          {"Q", 2},
                                          {"nb", 5},
                                          {"m", 7},
                                          {"n", 7},
                                          {"k", 7},
                                          {"time", 12},
                                          {"gflops", 12},
                                          {"error", 8},
                                          {"RETURN", 7}}};
constexpr std::size_t check_columns = 2;

} // namespace

std::string table::line(const std::vector<std::string>& fields) const {
  std::string text;
  for (std::size_t i = 0; i < columns.size() - (check_ ? 0 : check_columns); ++i) {
    if (i > 0) text += aligned_ ? ' ' : ';';
    text += aligned_ ? fmt::format("{:>{}}", fields[i], columns[i].width) : fields[i];
  }
  return text + '\n';
}

std::string table::header() const {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const column& each : columns) names.emplace_back(each.name);
  return line(names);
}

std::string table::row(const measurement& run) {
  using std::to_string;
  const double error = run.error.value_or(0);
  const bool passed = error <= 1;
  if (!passed) ++failures_;
  return line({to_string(rows_++), run.task.what.name(), to_string(run.threads),
               to_string(run.gpus), to_string(run.grid_rows), to_string(run.grid_columns),
               to_string(run.tile), to_string(run.task.m), to_string(run.task.n),
               to_string(run.task.k), fmt::format("{:e}", run.seconds),
               fmt::format("{:e}", run.task.flops() * 1e-9 / run.seconds),
               fmt::format("{:.2e}", error), passed ? "SUCCESS" : "FAILED"});
}

void table::require_success() const {
  if (failures_ > 0) throw io::error("the check FAILED in {} of {} runs", failures_, rows_);
}

} // namespace quiesce::cli
