// After a header, the file is a list of variables. Each starts with its type and its length.
#include "tools/io/matlab_checksum.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <memory>
#include <new>
#include <vector>

namespace quiesce::io {
namespace {

bool inflates_whole(std::istream& file) {
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> end_stream(&stream, inflateEnd);
  constexpr uInt size = 1U << 16U;
  std::vector<Bytef> packed(size);
  std::vector<Bytef> discarded(size);
  int status = Z_OK;
  while (status == Z_OK) {
    if (stream.avail_in == 0) {
      stream.next_in = packed.data();
      stream.avail_in =
          static_cast<uInt>(file.read(reinterpret_cast<char*>(packed.data()), size).gcount());
    }
    stream.next_out = discarded.data();
    stream.avail_out = size;
    status = inflate(&stream, Z_NO_FLUSH);
  }
  return status == Z_STREAM_END;
}

} // namespace

bool has_sound_checksum(const std::string& path, std::size_t position) {
  constexpr std::streamoff byte_order_mark = 126;
  constexpr std::uint32_t compressed = 15;
  std::ifstream file(path, std::ios::binary);
  const bool little_endian = file.seekg(byte_order_mark).get() == 'I';
  file.ignore();
  const auto take_number = [&] {
    std::array<char, 4> bytes{};
    file.read(bytes.data(), bytes.size());
    if (little_endian) std::ranges::reverse(bytes);
    std::uint32_t number = 0;
    for (const char each : bytes) number = (number << 8U) | static_cast<unsigned char>(each);
    return number;
  };
  for (std::size_t i = 0; i < position; ++i) {
    take_number();
    file.seekg(take_number(), std::ios::cur);
  }
  const std::uint32_t type = take_number();
  take_number();
  return type != compressed || inflates_whole(file);
}

} // namespace quiesce::io
