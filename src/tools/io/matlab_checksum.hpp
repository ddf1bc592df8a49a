// matio stops inflating a variable before its checksum, and would return damaged numbers.
#pragma once

#include <cstddef>
#include <string>

namespace quiesce::io {

/// False if the variable at `position` in a file of version 5 to 7 is compressed and damaged.
bool has_sound_checksum(const std::string& path, std::size_t position);

} // namespace quiesce::io
