// The files that hold an array's elements. Each is gzip without compression, which adds a length
// and a CRC. The functions throw `checkpoint_error`.
#pragma once

#include "frontends/checkpoint/metadata.hpp"

namespace quiesce::checkpoints {

/// An area of an array, in memory. The steps are in bytes.
struct elements {
  std::byte* first;
  checkpoints::area area;
  std::size_t row_step;
  std::size_t column_step;
};

/// Those of a chunk whose bytes are at `first`.
elements elements_of(const array_format& format, std::size_t chunk, std::byte* first) noexcept;
/// Copies what the two have in common.
void copy_common(const elements& from, const elements& to, std::size_t element_size) noexcept;

/// An array's checksum is the sum of this, for its metadata, and of those of its chunks.
std::uint64_t checksum_of(const array_format& format);

/// These two return the chunk's checksum, and take little memory whatever its size. Without a file,
/// only the checksum is worked out.
std::uint64_t write_chunk(const std::optional<fs::path>& file, const array_format& format,
                          std::size_t chunk, std::span<const elements> sources);
/// Sets what `target` has in common with the chunk.
std::uint64_t read_chunk(const fs::path& file, const array_format& format, std::size_t chunk,
                         const elements& target);

} // namespace quiesce::checkpoints
