// The `zarr.json` files of a checkpoint, which is a group of arrays in Zarr's version 3.
//
// The group's attributes have, under `quiesce`, our own version and a checksum for each array. That
// covers the array's metadata and each chunk with its position, so a file from another checkpoint
// shows as well as a damaged one.
#pragma once

#include <quiesce/checkpoint.hpp>

namespace quiesce::checkpoints {

namespace fs = std::filesystem;

/// A rectangle of an array. One of more than two dimensions counts all but its first as columns.
struct area {
  std::size_t row = 0;
  std::size_t column = 0;
  std::size_t rows = 0;
  std::size_t columns = 0;

  bool empty() const noexcept { return rows == 0 || columns == 0; }
  bool operator==(const area&) const = default;
};
area intersect(const area& a, const area& b) noexcept;

/// Throws `usage_error` if Zarr has no such type.
std::size_t element_size_of(const std::string& type);

/// How an array is cut into files.
struct array_format {
  /// With chunks of a good size, and where its shape allows of at most `most_bytes`.
  array_format(checkpoint_entry what, bool by_columns, std::size_t most_bytes = SIZE_MAX);

  std::size_t chunk_bytes() const noexcept { return chunk_rows * chunk_columns * element_size; }
  std::size_t chunks_down() const noexcept { return (rows + chunk_rows - 1) / chunk_rows; }
  std::size_t chunk_count() const noexcept {
    return chunks_down() * ((columns + chunk_columns - 1) / chunk_columns);
  }
  /// Chunks are numbered column by column. One at the edge is stored at full size.
  area area_of(std::size_t chunk) const noexcept;
  std::vector<std::size_t> chunks_in(const area& some) const;
  std::string file_of(std::size_t chunk) const;

  checkpoint_entry entry;
  bool is_column_major;
  std::size_t element_size;
  std::size_t rows = 1;
  std::size_t columns = 1;
  std::size_t chunk_rows = 1;
  std::size_t chunk_columns = 1;
};

inline constexpr const char* metadata_file = "zarr.json";

std::string array_metadata(const array_format& format);
/// Throws `checkpoint_error`, as `read_group` does.
array_format read_array(const fs::path& folder);

using checksums = std::map<std::string, std::uint64_t>;
std::string group_metadata(const checksums& arrays);
checksums read_group(const fs::path& folder);

} // namespace quiesce::checkpoints
