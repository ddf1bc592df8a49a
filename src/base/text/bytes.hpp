// Sizes of memory, as messages show them.
#pragma once

#include <cstddef>
#include <string>

namespace quiesce::detail {

/// Such as `1.5 GiB` or `512 bytes`, with four digits at most.
std::string format_bytes(double bytes);

/// With the exact count too, for sizes that the reader compares: `1.5 GiB (1610612736 bytes)`.
std::string describe_bytes(std::size_t bytes);

} // namespace quiesce::detail
