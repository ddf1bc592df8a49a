#include <quiesce/packing.hpp>

#include <quiesce/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <string>

namespace quiesce {

void packer::write_without_padding(std::span<const std::byte> value, std::size_t alignment,
                                   detail::padding_clearer clear_padding) {
  std::vector<std::byte> room(value.size() + alignment);
  void* first = room.data();
  std::size_t size = room.size();
  auto* const copy = static_cast<std::byte*>(std::align(alignment, value.size(), first, size));
  std::ranges::copy(value, copy);
  clear_padding(copy, 1);
  write({copy, value.size()});
}

void packer::sort_values(std::span<const std::size_t> starts) {
  std::vector<std::string> values;
  values.reserve(starts.size());
  for (; !starts.empty(); starts = starts.first(starts.size() - 1)) {
    const std::size_t start = starts.back();
    values.emplace_back(reinterpret_cast<const char*>(bytes_.data()) + start,
                        bytes_.size() - start);
    bytes_.resize(start);
  }
  std::ranges::sort(values);
  for (const std::string& each : values) write(std::as_bytes(std::span(each)));
}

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
