#include "frontends/checkpoint/chunks.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <cstring>
#include <memory>

namespace quiesce::checkpoints {
namespace {

using gzip_file = std::unique_ptr<gzFile_s, decltype(&gzclose)>;

[[noreturn]] void refuse_file(const fs::path& file, const char* verb) {
  throw checkpoint_error(fmt::format("{} cannot be {}: {}", file.string(), verb,
                                     std::generic_category().message(errno)));
}

gzip_file open_chunk(const fs::path& file, const char* mode, const char* verb) {
  gzip_file opened(gzopen(file.c_str(), mode), gzclose);
  if (!opened) refuse_file(file, verb);
  gzbuffer(opened.get(), 1U << 18);
  return opened;
}

} // namespace

elements elements_of(const array_format& format, std::size_t chunk, std::byte* first) noexcept {
  const std::size_t size = format.element_size;
  return {first, format.area_of(chunk), format.is_column_major ? size : format.chunk_columns * size,
          format.is_column_major ? format.chunk_rows * size : size};
}

void copy_common(const elements& from, const elements& to, std::size_t element_size) noexcept {
  const area common = intersect(from.area, to.area);
  const auto at = [&common](const elements& in, std::size_t i, std::size_t j) {
    return in.first + ((common.row - in.area.row + i) * in.row_step) +
           ((common.column - in.area.column + j) * in.column_step);
  };
  const bool by_columns = from.row_step == element_size && to.row_step == element_size;
  const bool by_rows =
      !by_columns && from.column_step == element_size && to.column_step == element_size;
  const std::size_t height = by_columns ? common.rows : 1;
  const std::size_t width = by_rows ? common.columns : 1;
  for (std::size_t j = 0; j < common.columns; j += width) {
    for (std::size_t i = 0; i < common.rows; i += height)
      std::memcpy(at(to, i, j), at(from, i, j), height * width * element_size);
  }
}

std::uint64_t checksum_of(const array_format& format) {
  const std::string text =
      fmt::format("{} {} {} {} {}", format.entry.type, fmt::join(format.entry.shape, ","),
                  format.chunk_rows, format.chunk_columns, format.is_column_major);
  return checksum_of(format.chunk_count(), std::as_bytes(std::span(text)));
}

std::uint64_t checksum_of(std::size_t chunk, std::span<const std::byte> bytes) noexcept {
  const std::uint64_t crc = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return (crc + 1) * ((2 * chunk) + 1);
}

void write_chunk(const fs::path& file, std::span<const std::byte> bytes) {
  gzip_file out = open_chunk(file, "wb0e", "written");
  if (gzfwrite(bytes.data(), 1, bytes.size(), out.get()) != bytes.size() ||
      gzclose(out.release()) != Z_OK) {
    refuse_file(file, "written");
  }
}

void read_chunk(const fs::path& file, std::span<std::byte> bytes) {
  const gzip_file in = open_chunk(file, "rbe", "read");
  const std::size_t count = gzfread(bytes.data(), 1, bytes.size(), in.get());
  const bool has_more = gzgetc(in.get()) >= 0; // At the end, this checks the CRC.
  int code = Z_OK;
  gzerror(in.get(), &code);
  if (code == Z_ERRNO) refuse_file(file, "read");
  const char* const fault = gzdirect(in.get()) != 0 ? "it is not a gzip file"
                            : code == Z_BUF_ERROR   ? "it is cut short"
                            : code != Z_OK          ? "its contents do not match its CRC"
                            : has_more || count != bytes.size()
                                ? "it has another size than its array's chunks"
                                : nullptr;
  if (fault) throw checkpoint_error(fmt::format("{} is damaged: {}", file.string(), fault));
}

} // namespace quiesce::checkpoints
