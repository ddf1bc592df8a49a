#include "frontends/checkpoint/chunks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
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

void check_read(const fs::path& file, gzFile in, bool has_expected_size) {
  int code = Z_OK;
  gzerror(in, &code);
  if (code == Z_ERRNO) refuse_file(file, "read");
  const char* const fault = gzdirect(in) != 0     ? "it is not a gzip file"
                            : code == Z_BUF_ERROR ? "it is cut short"
                            : code != Z_OK        ? "its contents do not match its CRC"
                            : !has_expected_size  ? "it has another size than its array's chunks"
                                                  : nullptr;
  if (fault) throw checkpoint_error(fmt::format("{} is damaged: {}", file.string(), fault));
}

std::uint64_t checksum_of(std::size_t chunk, std::uint64_t crc) noexcept {
  return (crc + 1) * ((2 * chunk) + 1);
}

/// Calls `visit` with the consecutive slices of a chunk's bytes, each in one small buffer, and with
/// their elements. Returns the checksum of what it leaves in them.
template <class Visit>
std::uint64_t for_each_slice(const array_format& format, std::size_t chunk, Visit visit) {
  constexpr std::size_t most_bytes = std::size_t{256} << 10;
  const std::size_t most = std::max<std::size_t>(most_bytes / format.element_size, 1);
  const bool by_columns = format.is_column_major;
  const std::size_t length = by_columns ? format.chunk_rows : format.chunk_columns;
  const std::size_t lines = by_columns ? format.chunk_columns : format.chunk_rows;
  const std::size_t lines_at_once = std::clamp<std::size_t>(most / length, 1, lines);
  std::vector<std::byte> buffer(lines_at_once * std::min(length, most) * format.element_size);
  const elements all = elements_of(format, chunk, buffer.data());
  uLong crc = 0;
  for (std::size_t line = 0; line < lines; line += lines_at_once) {
    for (std::size_t first = 0; first < length; first += most) {
      const std::size_t along = std::min(most, length - first);
      const std::size_t across = std::min(lines_at_once, lines - line);
      elements slice = all;
      slice.area = intersect(
          all.area, by_columns ? area{all.area.row + first, all.area.column + line, along, across}
                               : area{all.area.row + line, all.area.column + first, across, along});
      const std::span<std::byte> bytes(buffer.data(), along * across * format.element_size);
      visit(bytes, slice);
      crc = crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    }
  }
  return checksum_of(chunk, crc);
}

} // namespace

elements elements_of(const array_format& format, std::size_t chunk, std::byte* first) noexcept {
  const std::size_t size = format.element_size;
  return {first, format.area_of(chunk), format.is_column_major ? size : format.chunk_columns * size,
          format.is_column_major ? format.chunk_rows * size : size};
}

void copy_common(const elements& from, const elements& to, std::size_t element_size) noexcept {
  const area common = intersect(from.area, to.area);
  if (common.empty()) return;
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
  return checksum_of(format.chunk_count(),
                     crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

std::uint64_t write_chunk(const std::optional<fs::path>& file, const array_format& format,
                          std::size_t chunk, std::span<const elements> sources) {
  gzip_file out = file ? open_chunk(*file, "wb0e", "written") : gzip_file(nullptr, gzclose);
  const std::uint64_t sum =
      for_each_slice(format, chunk, [&](std::span<std::byte> bytes, const elements& slice) {
        std::ranges::fill(bytes, std::byte{0});
        for (const elements& each : sources) copy_common(each, slice, format.element_size);
        if (file && gzfwrite(bytes.data(), 1, bytes.size(), out.get()) != bytes.size())
          refuse_file(*file, "written");
      });
  if (file && gzclose(out.release()) != Z_OK) refuse_file(*file, "written");
  return sum;
}

std::uint64_t read_chunk(const fs::path& file, const array_format& format, std::size_t chunk,
                         const elements& target) {
  const gzip_file in = open_chunk(file, "rbe", "read");
  const std::uint64_t sum =
      for_each_slice(format, chunk, [&](std::span<std::byte> bytes, const elements& slice) {
        check_read(file, in.get(),
                   gzfread(bytes.data(), 1, bytes.size(), in.get()) == bytes.size());
        copy_common(slice, target, format.element_size);
      });
  check_read(file, in.get(), gzgetc(in.get()) < 0); // At the end, this checks the CRC.
  return sum;
}

} // namespace quiesce::checkpoints
