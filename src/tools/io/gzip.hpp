// The gzip format, in both directions.
#pragma once

#include "tools/io/input.hpp"

#include <functional>
#include <string_view>

namespace quiesce::io {

/// The contents of `file`: decompressed if it starts as gzip does, else unchanged. The checksum is
/// verified when the end is read.
input decompress(input file);

/// Calls `produce`, and passes what it writes to `out`, compressed.
void compress(const byte_sink& out, const std::function<void(const byte_sink&)>& produce);

} // namespace quiesce::io
