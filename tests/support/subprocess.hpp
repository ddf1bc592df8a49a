// Runs a shell command to its end.
#pragma once

#include <sys/wait.h>

#include <array>
#include <cstdio>
#include <stdexcept>
#include <string>

namespace quiesce::testing {

struct finished_process {
  /// The exit status, or -1 after a signal.
  int status;
  /// Standard output and standard error together.
  std::string output;
};

inline finished_process run_process(const std::string& command) {
  FILE* const pipe = popen((command + " 2>&1").c_str(), "r"); // NOLINT(bugprone-command-processor)
  if (!pipe) throw std::runtime_error("could not start " + command);
  std::string output;
  std::array<char, 4096> block{};
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), pipe)) {
    output.append(block.data(), size);
  }
  const int status = pclose(pipe);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, output};
}

} // namespace quiesce::testing
