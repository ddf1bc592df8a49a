// Turns the bytes of a text file into UTF-8.
#pragma once

#include "tools/io/input.hpp"

namespace quiesce::io {

/// Text that starts with a byte order mark comes out as UTF-8, without the mark. Other bytes come
/// out as they are, so a comment may be in any 8-bit encoding.
input decode_text(input file);

} // namespace quiesce::io
