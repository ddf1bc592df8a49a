// Recognises a file's format.
#include "tools/io/reader.hpp"

#include "tools/io/encoding.hpp"
#include "tools/io/error.hpp"
#include "tools/io/gzip.hpp"
#include "tools/io/matrix_market.hpp"
#include "tools/io/npy.hpp"

#include <array>

namespace quiesce::io {
namespace {

/// A format that matrices come in and that we do not read.
struct foreign_format {
  std::size_t offset;
  std::string_view magic;
  std::string_view advice;
};

constexpr std::array<foreign_format, 7> foreign_formats{{
    {0, "PK\x03\x04", "a zip or .npz archive; unpack it, or save one array with numpy.save"},
    {257, "ustar", "a tar archive; unpack it first"},
    {0, "BZh", "compressed with bzip2; decompress it first"},
    {0, "\xfd\x37zXZ", "compressed with xz; decompress it first"},
    {0, "\x28\xb5\x2f\xfd", "compressed with zstd; decompress it first"},
    {0, "\x89HDF", "an HDF5 file; save the matrix as .npy or Matrix Market"},
    {0, "MATLAB ", "a MATLAB file; save the matrix as .npy or Matrix Market"},
}};

} // namespace

std::unique_ptr<reader> open_matrix(input file) {
  file = decompress(std::move(file));
  const std::string_view start = file.peek(512);
  if (start.empty()) throw error("{}: the file is empty", file.name());
  if (start.starts_with(npy_magic) || npy_magic.starts_with(start)) {
    return open_npy(std::move(file));
  }
  for (const auto& [offset, magic, advice] : foreign_formats) {
    if (!start.starts_with('%') && offset < start.size() &&
        start.substr(offset).starts_with(magic)) {
      throw error("{}: this is {}", file.name(), advice);
    }
  }
  return open_matrix_market(decode_text(std::move(file)));
}

} // namespace quiesce::io
