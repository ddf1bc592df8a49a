// Makes a new file in `TMPDIR`.
#pragma once

#include "tools/io/descriptor.hpp"

#include <fcntl.h>

#include <cstdlib>
#include <string>
#include <string_view>

namespace quiesce::io {

/// The caller removes it. If `file` is not open, `errno` says why.
struct temporary_file {
  explicit temporary_file(std::string_view prefix) {
    const char* const setting = std::getenv("TMPDIR");
    folder = setting != nullptr && *setting != '\0' ? setting : "/tmp";
    path = folder + "/" + std::string(prefix) + "-XXXXXX";
    file = descriptor(mkostemp(path.data(), O_CLOEXEC));
  }

  std::string folder;
  std::string path;
  descriptor file;
};

} // namespace quiesce::io
