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

/// An array's checksum is the sum of these, for its metadata and its chunks.
std::uint64_t checksum_of(const array_format& format);
std::uint64_t checksum_of(std::size_t chunk, std::span<const std::byte> bytes) noexcept;

void write_chunk(const fs::path& file, std::span<const std::byte> bytes);
/// The file has to have exactly so many bytes.
void read_chunk(const fs::path& file, std::span<std::byte> bytes);

} // namespace quiesce::checkpoints
