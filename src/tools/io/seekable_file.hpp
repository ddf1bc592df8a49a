// A file that a library can open by name and seek in, whatever the input came from.
#pragma once

#include "tools/io/descriptor.hpp"
#include "tools/io/input.hpp"

namespace quiesce::io {

class seekable_file {
public:
  /// Nothing has been taken from `file`. Unless it is a regular file, all of it is copied to one
  /// without a name in `TMPDIR`.
  explicit seekable_file(input& file);

  const std::string& path() const noexcept { return path_; }

private:
  descriptor copy_;
  std::string path_;
};

} // namespace quiesce::io
