// Recognises a file's format.
#include "tools/io/reader.hpp"

#include "base/text/text.hpp"
#include "tools/io/archive.hpp"
#include "tools/io/encoding.hpp"
#include "tools/io/error.hpp"
#include "tools/io/gzip.hpp"
#include "tools/io/matlab.hpp"
#include "tools/io/matrix_market.hpp"
#include "tools/io/npy.hpp"
#include "tools/io/table.hpp"
#include "tools/io/words.hpp"

#include <array>

namespace quiesce::io {
namespace {

using namespace std::string_view_literals;

/// A format that matrices come in and that we do not read.
struct foreign_format {
  std::string_view magic;
  std::string_view advice;
};

constexpr std::array<foreign_format, 6> foreign_formats{{
    {"\x89HDF", "an HDF5 file; save the matrix as .npy or CSV"},
    {"\xd0\xcf\x11\xe0", "a spreadsheet; save the sheet as CSV"},
    {"PK\x05\x06", "an empty archive"},
    {"PAR1", "a Parquet file; save the matrix as .npy or CSV"},
    {"Octave-1-", "Octave's binary format; use save -v7"},
    {"7z\xbc\xaf", "a 7-Zip archive; unpack it first"},
}};

bool has_magic(input& file, std::size_t offset, std::string_view magic) {
  const std::string_view start = file.peek(offset + magic.size());
  return start.size() > offset && start.substr(offset) == magic;
}

input decompressed(input file) {
  if (has_magic(file, 0, "BZh") || has_magic(file, 0, "\xfd\x37zXZ") ||
      has_magic(file, 0, "\x28\xb5\x2f\xfd"))
    return expand(std::move(file));
  return decompress(std::move(file));
}

bool is_archive(input& file) {
  return has_magic(file, 0, "PK\x03\x04") || has_magic(file, 257, "ustar\0"sv) ||
         has_magic(file, 257, "ustar  \0"sv);
}

bool is_matlab(input& file) {
  if (has_magic(file, 124, "\0\1IM"sv) || has_magic(file, 124, "\1\0MI"sv)) return true;
  if (has_magic(file, 0, "MATLAB ") && has_magic(file, 10, " MAT-file")) return true;
  // Version 4 has no signature.
  return detail::lower_case(file.name()).ends_with(".mat") &&
         file.peek(4).find("\0\0"sv) != std::string_view::npos;
}

/// Without its header, such a file would pass for a table of three columns.
bool is_matrix_market(input& text) {
  const std::string name = detail::lower_case(text.name());
  if (name.find(".mtx", name.rfind('/') + 1) != std::string::npos) return true;
  for (std::string_view line : detail::split(text.peek(4096), '\n')) {
    while (line.starts_with('\r')) line.remove_prefix(1);
    const std::string_view word = take_word(line);
    if (!word.empty() && word != "\r") return word.starts_with('%');
  }
  return false;
}

} // namespace

std::unique_ptr<reader> open_matrix(input file, const reading& how) {
  file = decompressed(std::move(file));
  std::optional<std::string> wanted = how.member;
  if (is_archive(file)) {
    file = decompressed(open_member(std::move(file), std::exchange(wanted, {})));
    if (is_archive(file)) throw error("{}: this is another archive; unpack it first", file.name());
  }
  const std::string start(file.peek(16));
  if (start.empty()) throw error("{}: the file is empty", file.name());
  const bool is_npy = start.starts_with(npy_magic) || npy_magic.starts_with(start);
  if (!is_npy && is_matlab(file)) return open_matlab(std::move(file), wanted);
  if (wanted)
    throw error("{}: it is no archive, so '{}' cannot be chosen from it", file.name(), *wanted);
  if (is_npy) return open_npy(std::move(file));
  for (const auto& [magic, advice] : foreign_formats) {
    if (start.starts_with(magic)) throw error("{}: this is {}", file.name(), advice);
  }
  input text = decode_text(std::move(file));
  return is_matrix_market(text) ? open_matrix_market(std::move(text))
                                : open_table(std::move(text), how);
}

} // namespace quiesce::io
