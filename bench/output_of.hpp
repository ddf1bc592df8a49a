// Runs a contender in a process of its own.
#pragma once

#include <cstdio>
#include <optional>
#include <string>

namespace quiesce::bench {

/// What a shell command prints; nothing if it fails.
inline std::optional<std::string> output_of(const std::string& command) {
  // NOLINTNEXTLINE(bugprone-command-processor): launchers and compilers are given as shell words
  std::FILE* const pipe = popen((command + " </dev/null").c_str(), "r");
  if (!pipe) return std::nullopt;
  std::string text;
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) text += static_cast<char>(letter);
  return pclose(pipe) == 0 ? std::optional(text) : std::nullopt;
}

} // namespace quiesce::bench
