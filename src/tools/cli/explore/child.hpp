// A program that runs in a process group of its own, none of which outlives this object.
#pragma once

#include "tools/io/descriptor.hpp"

#include <sys/types.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace quiesce::cli {

struct program_call {
  /// The program, then its arguments. A name without a slash is looked up in `PATH`.
  std::vector<std::string> words;
  /// Each is NAME=value.
  std::vector<std::string> environment;
};

/// A pipe. A child inherits only the end that it is handed.
struct pipe_ends {
  pipe_ends();

  io::descriptor read_end;
  io::descriptor write_end;
};

class child {
public:
  struct ending {
    bool by_signal = false;
    /// The signal, or else the exit status.
    int number = 0;
  };

  /// `streams` become its standard input, output and error. Throws if it cannot be started.
  child(program_call what, const std::array<int, 3>& streams);
  child(const child&) = delete;
  child& operator=(const child&) = delete;
  ~child();

  pid_t group() const noexcept { return id_; }
  /// Nothing while the program runs. Never blocks.
  std::optional<ending> ended() const;

private:
  /// Only the destructor reaps the process, so until then no other can be given this number.
  pid_t id_ = 0;
};

} // namespace quiesce::cli
