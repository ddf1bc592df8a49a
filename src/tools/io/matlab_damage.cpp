// After a header, the file is a list of variables. Each starts with its type and its length.
#include "tools/io/matlab_damage.hpp"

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

class element_reader {
public:
  explicit element_reader(const std::string& path) : file(path, std::ios::binary) {
    constexpr std::streamoff byte_order_mark = 126;
    little_endian_ = file.seekg(byte_order_mark).get() == 'I';
    file.ignore();
  }

  std::uint32_t take_number() {
    std::array<char, 4> bytes{};
    file.read(bytes.data(), bytes.size());
    if (little_endian_) std::ranges::reverse(bytes);
    std::uint32_t number = 0;
    for (const char each : bytes) number = (number << 8U) | static_cast<unsigned char>(each);
    return number;
  }

  /// Passes over a part of an array, and returns how many items it has.
  std::uint64_t skip_part() {
    // By the numbers that the format gives its types.
    constexpr std::array<std::uint32_t, 14> item_sizes{1, 1, 1, 2, 2, 4, 4, 4, 1, 8, 1, 1, 8, 8};
    const std::uint32_t tag = take_number();
    // A short part has its length beside its type.
    const bool is_short = tag >> 16U != 0;
    const std::uint32_t bytes = is_short ? tag >> 16U : take_number();
    file.seekg(is_short ? 4 : (std::streamoff{bytes} + 7) / 8 * 8, std::ios::cur);
    const std::uint32_t type = tag & 0xffffU;
    return type < item_sizes.size() ? bytes / item_sizes[type] : bytes;
  }

  /// Of the numbers in a part, such as an array's dimensions.
  std::uint64_t take_product() {
    take_number();
    const std::uint32_t count = take_number() / 4;
    std::uint64_t product = 1;
    for (std::uint32_t i = 0; i < count && file; ++i) product *= take_number();
    file.ignore(count % 2 == 0 ? 0 : 4);
    return product;
  }

  std::ifstream file;

private:
  bool little_endian_ = false;
};

/// The parts of an array are its flags, its dimensions, its name and its numbers. In place of
/// numbers, a cell has arrays, and a struct has two parts with the fields' names and then arrays.
bool fills_its_dimensions(element_reader& array, std::streamoff length) {
  enum array_class : std::uint32_t { cell = 1, structure, first_dense = 6, last_dense = 15 };
  const std::streamoff end_of_all = array.file.tellg() + length;
  while (array.file) {
    const std::streamoff end = array.file.tellg() + length;
    if (length > 0) {
      array.file.ignore(8);
      const std::uint32_t kind = array.take_number() & 0xffU;
      array.file.ignore(4);
      if (kind == cell || kind == structure) {
        for (int parts = kind == cell ? 2 : 4; parts > 0; --parts) array.skip_part();
      } else {
        if (kind >= first_dense && kind <= last_dense) {
          const std::uint64_t items = array.take_product();
          array.skip_part();
          if (array.skip_part() != items) return false;
        }
        array.file.seekg(end);
      }
    }
    if (array.file.tellg() >= end_of_all) return true;
    array.take_number();
    length = array.take_number();
  }
  return false;
}

} // namespace

bool is_sound_variable(const std::string& path, std::size_t position) {
  constexpr std::uint32_t compressed = 15;
  element_reader variables(path);
  for (std::size_t i = 0; i < position; ++i) {
    variables.take_number();
    variables.file.seekg(variables.take_number(), std::ios::cur);
  }
  const std::uint32_t type = variables.take_number();
  const std::uint32_t length = variables.take_number();
  return type == compressed ? inflates_whole(variables.file)
                            : fills_its_dimensions(variables, length);
}

} // namespace quiesce::io
