#include <quiesce/packing.hpp>

#include <quiesce/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace quiesce {

void unpacker::read(std::span<std::byte> into) {
  if (into.size() > rest_.size()) {
    throw usage_error(fmt::format("unpack asks for {} bytes where {} are left; it has to read just "
                                  "what pack wrote",
                                  into.size(), rest_.size()));
  }
  std::ranges::copy(rest_.first(into.size()), into.begin());
  rest_ = rest_.subspan(into.size());
}

std::size_t unpacker::read_size(std::size_t bytes_each) {
  std::uint64_t size = 0;
  (*this)(size);
  if (bytes_each > 0 && size > rest_.size() / bytes_each) {
    throw usage_error(
        fmt::format("unpack finds a size of {} where {} bytes are left; it has to read "
                    "just what pack wrote",
                    size, rest_.size()));
  }
  return size;
}

} // namespace quiesce
