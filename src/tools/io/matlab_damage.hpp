// Finds what matio misses: it stops inflating a variable before the checksum, and reads as many
// numbers as the dimensions say, however many there are.
#pragma once

#include <cstddef>
#include <string>

namespace quiesce::io {

/// False if the variable at `position` in a file of version 5 to 7 is seen to be damaged.
bool is_sound_variable(const std::string& path, std::size_t position);

} // namespace quiesce::io
