// Starts other programs. A name without a slash is looked up in `PATH`.
#pragma once

#include <sys/types.h>

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace quiesce::detail {

/// What becomes one of a child's standard streams: a file to open, or a descriptor of ours. An
/// empty path leaves the stream alone. A file for output is made or emptied.
using child_stream = std::variant<std::filesystem::path, int>;

// NOLINTBEGIN(readability-redundant-member-init): without them, GCC warns of a member left out.
struct spawn_options {
  /// Input, output and errors.
  std::array<child_stream, 3> streams{};
  /// Each is NAME=value. By default the child has ours.
  std::optional<std::vector<std::string>> environment{};
  /// The child leads a new process group, which has its number.
  bool own_group = false;
  /// Signals that we ignore, and that the child should not.
  std::vector<int> default_signals{};
};
// NOLINTEND(readability-redundant-member-init)

/// `command` is the program, then its arguments. Throws `std::system_error` if it cannot start.
pid_t spawn(const std::vector<std::string>& command, const spawn_options& options = {});

/// Waits for the child's end, and returns its status as a shell would.
int wait_for_child(pid_t child);

/// Replaces this process with the program, or throws as `spawn` does.
[[noreturn]] void exec(const std::vector<std::string>& command);

} // namespace quiesce::detail
