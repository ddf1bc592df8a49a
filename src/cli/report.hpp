// The facts that `solve` and `multiply` print.
#pragma once

#include "io/writer.hpp"

#include <quiesce/linalg/grid.hpp>

#include <optional>
#include <string>
#include <vector>

namespace quiesce::cli {

struct report {
  std::string problem;
  std::string method;
  bool complex = false;
  double seconds = 0;
  /// As counted for real elements.
  double flops = 0;
  std::optional<double> residual;
  /// Such as "12 on cpu (2 threads), 80 on cuda:0".
  std::string tasks;
};

/// For `report::tasks`: what each of this rank's devices has run so far.
std::string describe_tasks(const runtime& rt, const linalg::grid& grid);

/// Prints the report, and only then puts the written `output`, if any, in its place: a command that
/// fails has changed no file. The report goes to standard error if the matrix has standard output.
void publish(const report& facts, io::writer* output);

} // namespace quiesce::cli
