// Gives every run the same standard input.
#pragma once

#include "tools/io/descriptor.hpp"

#include <poll.h>
#include <sys/types.h>

#include <optional>
#include <string>

namespace quiesce::cli {

/// A file is rewound, and a terminal is replaced by /dev/null. A pipe is recorded on disk, but only
/// as fast as runs take it in: it may never end, and the program may not want it.
class repeated_input {
public:
  repeated_input();

  /// The standard input of a new run.
  io::descriptor restart();
  /// What to poll for, before calling `advance`.
  pollfd awaited() const;
  /// Moves one block towards the run.
  void advance();

  /// The path of a file with the input, if there was any. A recording is copied to a new temporary
  /// file, which is left for the user.
  std::optional<std::string> as_file() const;

private:
  enum class source { nothing, file, stream };

  void record();
  void feed();

  source source_ = source::nothing;
  /// Where a file stood at first.
  off_t start_ = 0;
  io::descriptor recording_;
  off_t recorded_ = 0;
  bool stream_ended_ = false;
  io::descriptor to_run_;
  off_t fed_ = 0;
};

} // namespace quiesce::cli
