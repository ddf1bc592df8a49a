// Zip, .npz and tar archives, and compression with bzip2, xz and zstd.
#pragma once

#include "tools/io/input.hpp"

namespace quiesce::io {

/// The contents of a compressed file. The checksum is verified when the end is read.
input expand(input file);

/// The `wanted` member of an archive, or its only one. Names are without `.npy`, as in NumPy.
input open_member(input file, const std::optional<std::string>& wanted);

} // namespace quiesce::io
